// Families that imitate whole applications, on which the growth verdict may be tuned.
// families.h describes the command line.

#include <iterator>
#include <list>
#include <memory_resource>
#include <utility>

#include "containers.h"
#include "families.h"

namespace families {
namespace {

struct ReturnToSite {
    Site* site = nullptr;
    size_t size = 0;

    void operator()(void* block) const { site->release(block, size); }
};
using Owned = std::unique_ptr<void, ReturnToSite>;

/// These reserve their tables when they are built, so that a step allocates only from the site.
class PlainBlocks : public Structure {
protected:
    using Structure::Structure;

    Owned new_block(size_t size) { return {site_.allocate(size), {&site_, size}}; }
    Owned new_block() { return new_block(sizes_.draw(random_)); }
};

/// The heap of a scripting language. Modules are loaded at the start and stay, and most other
/// objects die young. The dead wait for a collection, unless a reference count finds them first.
class Interpreter : public PlainBlocks {
public:
    explicit Interpreter(Setting& setting)
        : PlainBlocks(setting), collector_(Collector(setting.variant % 3)), rate_(setting.rate) {
        const int period = setting.draw_period();
        life_ = setting.draw_life(6);
        major_limit_ = count_of(rate_ * period, 1);
        minor_limit_ = std::max<size_t>(1, major_limit_ / setting.random.between(3, 10));
        module_objects_ = count_of(rate_ * life_ * setting.random.uniform(0.05, 0.5), 1);
        modules_.reserve(module_objects_);
        objects_.reserve(count_of(2 * rate_ * (life_ + period + 1), 1) + 64);
        settle_in(2 * life_ + period);
    }

private:
    enum class Collector : uint8_t { mark_and_sweep, generational, reference_counts };

    struct Object {
        double death;
        bool is_cyclic;
        bool is_old;
        Owned body;
    };

    void advance() override {
        while (modules_.size() < std::min(module_objects_, 3 * loaded_part(module_objects_))) {
            modules_.push_back(new_block());
        }
        // Some stretches of a script allocate more than others.
        const int count = random_.poisson(rate_ * random_.uniform(0.5, 1.5));
        for (int index = 0; index < count; ++index) {
            create(now_ + static_cast<double>(index) / count);
        }
        if (collector_ == Collector::reference_counts) {
            std::erase_if(objects_, [this](const Object& object) {
                return object.death < now_ + 1 && !object.is_cyclic;
            });
        }
    }

    void create(double time) {
        if (++since_major_ >= major_limit_ || objects_.size() == objects_.capacity()) {
            collect(time, true);
            since_major_ = 0;
        } else if (collector_ == Collector::generational && since_major_ % minor_limit_ == 0) {
            collect(time, false);
        }
        const double longest = random_.chance(share_lasting_) ? 2 * life_ : 0.5;
        if (objects_.size() < objects_.capacity()) {
            objects_.push_back({time + random_.uniform(0, longest), random_.chance(share_cyclic_),
                                false, new_block()});
        }
    }

    void collect(double time, bool is_major) {
        std::erase_if(objects_, [=](const Object& object) {
            return object.death <= time && (is_major || !object.is_old);
        });
        for (Object& object : objects_) {
            object.is_old = true;
        }
    }

    Collector collector_;
    double rate_;
    double life_;
    double share_lasting_ = random_.uniform(0.05, 0.4);
    double share_cyclic_ = random_.uniform(0.05, 0.4);
    size_t major_limit_;
    size_t minor_limit_;
    size_t module_objects_;
    size_t since_major_ = 0;
    std::vector<Owned> modules_;
    std::vector<Object> objects_;
};

/// A build farm. Jobs wait by priority for a worker and run their tasks in turn, retrying those
/// that fail. A job is cancelled at its deadline, and its logs are kept for a while after its end.
class Scheduler : public Containers {
public:
    explicit Scheduler(Setting& setting) : Containers(setting) {
        const double life = setting.draw_life(5);
        most_tasks_ = setting.random.between(1, setting.rate < 2 ? 2 : 8);
        const double tasks = (1 + most_tasks_) / 2.0;
        submissions_ = setting.rate / (3 + 2 * tasks);
        const double duration = life * setting.random.uniform(0.2, 0.5);
        task_time_ = duration / tasks;
        workers_ = 1 + count_of(submissions_ * (duration + 1) * random_.uniform(1.2, 2), 0);
        timeout_ = 1.5 * life;
        retention_ = life * setting.random.uniform(0.1, 0.8);
        cron_period_ = setting.draw_period();
        cron_share_ = setting.variant % 2 == 0 ? setting.random.uniform(0.2, 0.6) : 0;
        settle_in(std::min(5 * life + cron_period_ + 2, setting.longest_settling));
    }

private:
    using Texts = std::pmr::vector<std::pmr::string>;
    struct Job {
        double deadline;
        Texts commands;
        Texts logs;
    };
    using Jobs = std::pmr::multimap<double, Job>;

    void advance() override {
        int count = random_.poisson(submissions_ * (1 - cron_share_));
        if (now_ % cron_period_ == 0) {
            count += random_.round(submissions_ * cron_share_ * cron_period_);
        }
        for (; count > 0; --count) {
            submit();
        }
        std::erase_if(waiting_, [this](const auto& job) { return job.second.deadline < now_; });
        while (!waiting_.empty() && running_.size() < workers_) {
            requeue(waiting_, running_, now_ + random_.exponential(task_time_));
        }
        while (!running_.empty() && running_.begin()->first < now_ + 1) {
            end_task();
        }
        finished_.erase(finished_.begin(), finished_.lower_bound(now_ + 1));
    }

    void submit() {
        Job job{now_ + timeout_, Texts(&memory_), Texts(&memory_)};
        const int tasks = random_.between(1, most_tasks_);
        std::generate_n(std::back_inserter(job.commands), tasks, [this] { return new_text(); });
        // A low priority counts as a later submission, so that no job starves.
        waiting_.emplace(now_ + random_.uniform(0, timeout_ / 2), std::move(job));
    }

    void end_task() {
        auto& [time, job] = *running_.begin();
        job.logs.push_back(new_text());
        if (!random_.chance(failures_)) {
            job.commands.pop_back();
        }
        if (job.commands.empty() || time >= job.deadline) {
            job.commands = Texts(&memory_);
            requeue(running_, finished_, time + retention_);
        } else {
            const double end = time + random_.exponential(task_time_);
            requeue(running_, running_, std::min(end, job.deadline));
        }
    }

    static void requeue(Jobs& from, Jobs& to, double key) {
        auto node = from.extract(from.begin());
        node.key() = key;
        to.insert(std::move(node));
    }

    int most_tasks_;
    double submissions_;
    double task_time_;
    double failures_ = random_.uniform(0, 0.15);
    size_t workers_;
    double timeout_;
    double retention_;
    int cron_period_;
    double cron_share_;
    Jobs waiting_{&memory_};   ///< By priority.
    Jobs running_{&memory_};   ///< By the time at which the present task ends.
    Jobs finished_{&memory_};  ///< By the time at which they are forgotten.
};

/// A text editor. One file is edited in spurts near a cursor, with an undo history of limited
/// depth. Other files are opened in a few tabs to be read, and closed again.
class Editor : public Containers {
public:
    explicit Editor(Setting& setting) : Containers(setting), edits_(setting.rate / 2) {
        const double life = setting.draw_life(1);
        line_count_ = count_of(edits_ * life * setting.random.uniform(0.3, 0.8), 3);
        undo_depth_ = count_of(edits_ * life * setting.random.uniform(0.1, 0.4), 2);
        pause_ = setting.random.uniform(1, std::max(1.0, setting.draw_period() / 4.0));
        stay_ = setting.draw_period();
        tabs_ = setting.variant % 3 == 0 ? 0 : setting.random.between(1, 5);
        settle_in(std::max<double>(life / 2, stay_));
    }

private:
    using Lines = std::pmr::vector<std::pmr::string>;

    void advance() override {
        // The history is read from the undo file, as it would otherwise fill at the user's pace.
        lines_.reserve(line_count_);
        while (lines_.size() < loaded_part(line_count_) || lines_.empty()) {
            lines_.push_back(new_text());
        }
        for (; restored_ < loaded_part(undo_depth_); ++restored_) {
            undo_.push_back(new_text());
        }
        if (random_.chance(is_typing_ ? 0.25 / pause_ : 0.75 / pause_)) {
            is_typing_ = !is_typing_;
        }
        for (int left = is_typing_ ? random_.poisson(edits_) : 0; left > 0; --left) {
            edit();
        }
        open_tabs_.erase(open_tabs_.begin(), open_tabs_.upper_bound(now_));
        for (size_t free = tabs_ - open_tabs_.size(); free > 0; --free) {
            if (random_.chance(3.0 / stay_)) {
                open_tab();
            }
        }
    }

    void edit() {
        cursor_ = random_.chance(0.1) ? random_.below(lines_.size())
                                      : (cursor_ + random_.below(2)) % lines_.size();
        undo_.push_back(new_text());
        undo_.back().swap(lines_[cursor_]);
        if (undo_.size() > restored_) {
            undo_.pop_front();
        }
    }

    void open_tab() {
        Lines lines(&memory_);
        const size_t count = count_of(edits_ * stay_ * random_.log_uniform(0.04, 0.4), 1);
        std::generate_n(std::back_inserter(lines), count, [this] { return new_text(); });
        open_tabs_.emplace(now_ + random_.between(1, stay_), std::move(lines));
    }

    double edits_;
    size_t line_count_;
    size_t undo_depth_;
    double pause_;
    int stay_;
    size_t tabs_;
    size_t restored_ = 0;
    size_t cursor_ = 0;
    bool is_typing_ = true;
    Lines lines_{&memory_};
    std::pmr::list<std::pmr::string> undo_{&memory_};
    std::pmr::multimap<int, Lines> open_tabs_{&memory_};  ///< By the step at which they close.
};

/// A topic of a message broker. Its log is kept in segments, each with an index. A segment goes
/// when it is past the retention time and every subscriber has read it. Subscribers drop out for
/// a short while and then catch up.
class Broker : public PlainBlocks {
public:
    explicit Broker(Setting& setting) : PlainBlocks(setting), rate_(setting.rate) {
        longest_outage_ = std::max(1, setting.draw_period() / 2);
        retention_ = setting.variant % 2 == 0 ? 0.7 * setting.draw_life(2) : 0;
        segment_length_ = count_of(rate_ * setting.draw_period() / 4, 1);
        subscribers_.resize(setting.random.between(1, 6));
        outages_ = setting.random.uniform(0.1, 0.5) / longest_outage_ /
                   static_cast<double>(subscribers_.size());
        const double longest_stay = retention_ + 2 * longest_outage_;
        log_.resize(count_of(2 * rate_ * longest_stay, 32) + 2 * segment_length_);
        settle_in(std::min(longest_stay + static_cast<double>(segment_length_) / rate_,
                           setting.longest_settling));
    }

private:
    struct Message {
        int published = 0;
        Owned payload;
        Owned index;  ///< Only the first of a segment has one.
    };
    struct Subscriber {
        size_t position = 0;
        int back_at = 0;
        Owned connection;
    };

    void advance() override {
        size_t slowest = end_;
        for (Subscriber& subscriber : subscribers_) {
            serve(subscriber);
            slowest = std::min(slowest, subscriber.position);
        }
        while (begin_ + segment_length_ <= slowest &&
               at(begin_ + segment_length_ - 1).published + retention_ <= now_) {
            for (size_t left = segment_length_; left > 0; --left) {
                at(begin_++) = {};
            }
        }
        // A full log holds the publishers back.
        int count = batch_ * random_.poisson(rate_ / batch_);
        for (; count > 0 && end_ - begin_ < log_.size(); --count, ++end_) {
            const bool is_first = end_ % segment_length_ == 0;
            at(end_) = {now_, new_block(), is_first ? new_block(16 * segment_length_) : Owned()};
        }
    }

    void serve(Subscriber& subscriber) {
        if (now_ < subscriber.back_at) {
            return;
        }
        if (!subscriber.connection) {
            subscriber.connection = new_block(512);
        }
        subscriber.position = std::min(end_, subscriber.position + random_.round(speed_));
        if (subscriber.position == end_ && random_.chance(outages_)) {
            subscriber.back_at = now_ + 1 + random_.between(1, longest_outage_);
            subscriber.connection.reset();
        }
    }

    Message& at(size_t offset) { return log_[offset % log_.size()]; }

    double rate_;
    int longest_outage_;
    double retention_;
    size_t segment_length_;
    int batch_ = random_.between(1, static_cast<int>(std::clamp(rate_, 1.0, 8.0)));
    double outages_;
    double speed_ = rate_ * random_.uniform(3, 6);
    size_t begin_ = 0;
    size_t end_ = 0;
    std::vector<Subscriber> subscribers_;
    std::vector<Message> log_;
};

/// A satisfiability solver with a fixed budget of learnt clauses. When that is spent, it drops
/// those that were used least recently and rebuilds its watch lists.
class Solver : public Containers {
public:
    explicit Solver(Setting& setting) : Containers(setting), conflicts_(setting.rate / 2) {
        const double life = setting.draw_life(2);
        const double period = std::min<double>(setting.draw_period(), life);
        dropped_ = count_of(conflicts_ * period * 0.7, 1);
        budget_ = dropped_ + count_of(conflicts_ * period * setting.random.uniform(0.2, 0.7), 1);
        given_ = count_of(conflicts_ * life * setting.random.uniform(0.1, 0.6), 2);
        literals_ = count_of(static_cast<double>(given_ + budget_) / 6, 2);
        settle_in(2 * period);
    }

private:
    struct Clause {
        double last_used;
        std::pmr::vector<uint32_t> literals;
    };

    void advance() override {
        watches_.resize(literals_);
        clauses_.reserve(given_ + budget_);
        for (size_t count = clauses_.size(); count < given_; ++count) {
            add_clause();
        }
        // The first search has more conflicts, so that the budget is spent in time.
        int conflicts = random_.poisson(conflicts_);
        for (; conflicts > 0 || learnt_ < loaded_part(budget_); --conflicts, ++learnt_) {
            if (clauses_.size() == given_ + budget_) {
                reduce();
            }
            clauses_[random_.below(clauses_.size())].last_used = now_ + random_.unit();
            add_clause();
        }
    }

    void add_clause() {
        Clause clause{now_ + random_.unit(), std::pmr::vector<uint32_t>(&memory_)};
        clause.literals.resize(sizes_.draw(random_) / sizeof(uint32_t));
        clause.literals[0] = random_.below(literals_);
        clause.literals[1] = random_.below(literals_);
        clauses_.push_back(std::move(clause));
        watch(clauses_.size() - 1);
    }

    void watch(size_t index) {
        watches_[clauses_[index].literals[0]].push_back(index);
        watches_[clauses_[index].literals[1]].push_back(index);
    }

    void reduce() {
        const auto first_learnt = clauses_.begin() + static_cast<ptrdiff_t>(given_);
        std::ranges::sort(first_learnt, clauses_.end(), std::greater(), &Clause::last_used);
        clauses_.erase(clauses_.end() - static_cast<ptrdiff_t>(dropped_), clauses_.end());
        // New lists, or each would keep the room of its busiest moment.
        watches_.clear();
        watches_.resize(literals_);
        for (size_t index = 0; index < clauses_.size(); ++index) {
            watch(index);
        }
    }

    double conflicts_;
    size_t dropped_;
    size_t budget_;
    size_t given_;
    size_t literals_;
    size_t learnt_ = 0;
    std::pmr::vector<Clause> clauses_{&memory_};  ///< The given ones come first.
    std::pmr::vector<std::pmr::vector<uint32_t>> watches_{&memory_};
};

}  // namespace
}  // namespace families

int main(int argc, char** argv) {
    using namespace families;
    return run_program(argc, argv,
                       {{"interpreter", make<Interpreter>},
                        {"scheduler", make<Scheduler>},
                        {"editor", make<Editor>},
                        {"broker", make<Broker>},
                        {"solver", make<Solver>}});
}
