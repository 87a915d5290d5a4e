// Families modelled on real programs. The growth verdict must not be tuned on them.
// families.h describes the command line.
#include <list>
#include <utility>

#include "containers.h"

namespace families {
namespace {

using Text = std::pmr::string;
using Texts = std::pmr::list<Text>;

/// An index below `limit`. Low ones are the most popular.
size_t popular(Random& random, size_t limit) {
    return static_cast<size_t>(std::pow(random.unit(), 2) * static_cast<double>(limit));
}

/// A database. Transactions read pages through a buffer pool and hold locks until they commit.
/// Some engines also keep old row versions for open transactions, or a log until a checkpoint.
class Database : public Containers {
public:
    explicit Database(Setting& setting)
        : Containers(setting), arrivals_(setting.rate / 8), engine_(setting.variant % 3) {
        const double life = setting.draw_life(3);
        longest_transaction_ = static_cast<int>(count_of(life * random_.uniform(0.2, 1), 1));
        checkpoint_period_ = std::min(setting.draw_period(), static_cast<int>(life) + 1);
        frames_ = count_of(arrivals_ * life * random_.uniform(0.5, 2), 2);
        pages_ = frames_ * random_.between(3, 10);
        page_size_ = 4 * sizes_.draw(random_);
        settle_in(3 * life);
    }

private:
    static constexpr size_t versioned = 1, logged = 2;
    struct Transaction {
        int start, end;
        Texts locks;
    };

    void advance() override {
        while (pool_.size() < loaded_part(frames_)) {  // It is preloaded after a restart.
            read_page(random_.below(pages_));
        }
        for (int left = random_.poisson(arrivals_); left > 0; --left) {
            const int length = random_.between(0, random_.chance(0.1) ? longest_transaction_ : 1);
            open_.push_back({now_, now_ + length, Texts(&memory_)});
            for (int rows = random_.between(1, 4); rows > 0; --rows) {
                touch_row(open_.back());
            }
        }
        open_.remove_if([&](const Transaction& open) { return open.end <= now_; });
        const int oldest = open_.empty() ? now_ + 1 : open_.front().start;
        versions_.erase(versions_.begin(), versions_.lower_bound(oldest));
        if (now_ % checkpoint_period_ == 0) {
            log_.clear();
        }
    }

    void touch_row(Transaction& transaction) {
        read_page(popular(random_, pages_));
        transaction.locks.emplace_back(24, 'x');
        const bool writes = random_.chance(0.4);
        if (writes && engine_ == versioned) {
            versions_.emplace(now_, new_text());
        } else if (writes && engine_ == logged) {
            log_.push_back(new_text());
        }
    }

    void read_page(size_t page) {
        if (const auto hit = pool_.find(page); hit != pool_.end()) {
            recent_.splice(recent_.end(), recent_, hit->second);
            return;
        }
        if (pool_.size() == frames_) {
            pool_.erase(recent_.front().first);
            recent_.pop_front();
        }
        pool_[page] = recent_.emplace(recent_.end(), page, Text(page_size_, 'x', &memory_));
    }

    using Frames = std::pmr::list<std::pair<size_t, Text>>;
    double arrivals_;
    size_t engine_, frames_, pages_, page_size_;
    int longest_transaction_, checkpoint_period_;
    Frames recent_{&memory_};
    std::pmr::map<size_t, Frames::iterator> pool_{&memory_};
    std::pmr::list<Transaction> open_{&memory_};
    std::pmr::multimap<int, Text> versions_{&memory_};
    Texts log_{&memory_};
};

/// A renderer. Assets are streamed in as they come into view, and gain detail while they stay.
/// A frame's commands and discarded assets are freed once the graphics card is done with it.
class Renderer : public Containers {
public:
    explicit Renderer(Setting& setting)
        : Containers(setting), arrivals_(setting.rate / 10), has_cuts_(setting.variant % 2 == 1) {
        life_ = setting.draw_life(4);
        frames_in_flight_ = life_ < 3 ? 1 : random_.between(2, 3);
        scene_length_ = std::min(setting.draw_period(), static_cast<int>(2 * life_) + 1);
        settle_in(4 * life_);
    }

private:
    struct Asset {
        int leaves_view;
        size_t finest_level;
        Texts levels;
    };

    void advance() override {
        Texts& frame = frames_.emplace_back();
        if (!has_cuts_) {
            load(random_.poisson(arrivals_), 0);
        } else if (now_ == next_cut_) {
            const int length = random_.between((scene_length_ + 1) / 2, scene_length_);
            load(random_.poisson(arrivals_ * length), length);
            next_cut_ += length;
        }
        for (Asset& asset : assets_) {
            if (asset.leaves_view <= now_) {
                frame.splice(frame.end(), asset.levels);
            } else if (asset.levels.size() <= asset.finest_level) {
                asset.levels.emplace_back(sizes_.draw(random_) << asset.levels.size(), 'x');
            }
        }
        assets_.remove_if([&](const Asset& asset) { return asset.leaves_view <= now_; });
        // Draw calls are batched, so there are fewer of them than assets.
        const double batches = 2 * static_cast<double>(assets_.size()) / std::max(life_, 2.0);
        for (int left = random_.round(batches); left > 0; --left) {
            frame.push_back(new_text());
        }
        if (frames_.size() > frames_in_flight_) {
            frames_.pop_front();
        }
    }

    /// With a `length` of 0, each asset stays in view for a time of its own.
    void load(int count, int length) {
        for (; count > 0; --count) {
            const int stay = length > 0 ? length : random_.round(life_ * random_.uniform(0.2, 1.6));
            assets_.push_back({now_ + stay, random_.below(3), Texts(&memory_)});
        }
    }

    double arrivals_, life_;
    bool has_cuts_;
    size_t frames_in_flight_;
    int scene_length_, next_cut_ = 0;
    std::pmr::list<Asset> assets_{&memory_};
    std::pmr::list<Texts> frames_{&memory_};
};

/// A router. Most flows are short and a few are long, and each lingers until it times out.
/// Routes are learned at the start and then flap. Bursts fill a queue of limited size and delay.
class Router : public Containers {
public:
    explicit Router(Setting& setting)
        : Containers(setting), arrivals_(setting.rate / 8), life_(setting.draw_life(4)) {
        timeout_ = life_ * random_.uniform(0.1, 0.5);
        prefixes_ = setting.variant % 3 == 0 ? 0 : count_of(arrivals_ * life_, 2);
        queue_limit_ = count_of(arrivals_ * random_.uniform(1, 4), 2);
        settle_in(4 * life_);
    }

private:
    void advance() override {
        for (; learned_ < loaded_part(prefixes_); ++learned_) {
            update_route(learned_);
        }
        for (int left = learned_ > 0 ? random_.poisson(arrivals_) : 0; left > 0; --left) {
            update_route(popular(random_, learned_));
        }
        is_bursting_ = random_.chance(is_bursting_ ? 0.5 : 0.1);
        for (int left = random_.poisson(arrivals_ * (is_bursting_ ? 2.5 : 0.7)); left > 0; --left) {
            const double length = std::min(0.1 * life_ / random_.unit(), 3 * life_);
            flows_.emplace(now_ + random_.round(length + timeout_), new_text());
            if (queue_.size() < queue_limit_) {
                queue_.emplace(now_, Text(random_.chance(0.5) ? 64 : 1500, 'x', &memory_));
            }
        }
        for (int left = random_.round(1.5 * arrivals_); left > 0 && !queue_.empty(); --left) {
            queue_.erase(queue_.begin());
        }
        queue_.erase(queue_.begin(), queue_.lower_bound(now_ - static_cast<int>(life_ / 2)));
        flows_.erase(flows_.begin(), flows_.upper_bound(now_));
    }

    /// Withdraws the prefix or replaces its paths.
    void update_route(size_t prefix) {
        routes_.erase(prefix);
        for (int paths = random_.chance(0.1) ? 0 : random_.between(1, 2); paths > 0; --paths) {
            routes_[prefix].push_back(new_text());
        }
    }

    double arrivals_, life_, timeout_;
    size_t prefixes_, queue_limit_, learned_ = 0;
    bool is_bursting_ = random_.chance(1.0 / 6);
    std::pmr::map<size_t, Texts> routes_{&memory_};
    std::pmr::multimap<int, Text> flows_{&memory_}, queue_{&memory_};
};

/// A multi-target tracker. Targets and clutter start tracks, and misses in a row end them.
/// A track keeps its latest detections, and in one variant a cloud of particles as well.
class Tracker : public Containers {
public:
    explicit Tracker(Setting& setting)
        : Containers(setting), has_particles_(setting.variant % 2 == 1) {
        life_ = setting.draw_life(4);
        revisit_ = static_cast<int>(count_of(life_ / random_.uniform(5, 15), 1));
        births_ = setting.rate / (life_ / revisit_ + 2) / (has_particles_ ? 3 : 2);
        clutter_ = births_ * random_.uniform(0.2, 1);
        most_misses_ = life_ < 3 ? 1 : 3;
        window_ = count_of(life_ / revisit_ * random_.uniform(0.2, 1), 1);
        settle_in(4 * life_);
    }

private:
    struct Track {
        int start, target_leaves, misses;
        Texts detections;
        Text particles;
    };

    void advance() override {
        for (int left = random_.poisson(births_); left > 0; --left) {
            start_track(random_.round(life_ * (random_.unit() + random_.unit())));
        }
        for (Track& track : tracks_) {
            if ((now_ - track.start) % revisit_ == 0) {
                update(track);
            }
        }
        tracks_.remove_if([&](const Track& track) { return track.misses >= most_misses_; });
        for (int left = random_.poisson(clutter_); left > 0; --left) {
            start_track(0);
        }
    }

    void start_track(int length) {
        tracks_.push_back({now_, now_ + length, 0, Texts(&memory_), Text(&memory_)});
        tracks_.back().detections.push_back(new_text());
    }

    void update(Track& track) {
        if (now_ < track.target_leaves && random_.chance(0.9)) {
            track.misses = 0;
            track.detections.push_back(new_text());
        } else {
            ++track.misses;
        }
        if (track.detections.size() > window_) {
            track.detections.pop_front();
        }
        if (has_particles_) {
            // Resampling draws more particles when the position is less certain.
            Text(2 * sizes_.draw(random_) * (1 + track.misses), 'x', &memory_)
                .swap(track.particles);
        }
    }

    bool has_particles_;
    double life_, births_, clutter_;
    int revisit_, most_misses_;
    size_t window_;
    std::pmr::list<Track> tracks_{&memory_};
};

/// A compile server. A job builds a syntax tree, and its code replaces the unit's old code.
/// As a JIT, it also sweeps away code that has not been compiled lately.
class Compiler : public Containers {
public:
    explicit Compiler(Setting& setting)
        : Containers(setting), requests_(setting.rate / 16), is_jit_(setting.variant % 2 == 1) {
        life_ = setting.draw_life(4);
        sweep_period_ = std::min(setting.draw_period(), static_cast<int>(life_) + 1);
        longest_job_ = static_cast<int>(std::clamp(life_ / 2, 1.0, 6.0));
        unit_sizes_.resize(count_of(requests_ * life_ * (is_jit_ ? 4 : 1.5), 2));
        for (double& size : unit_sizes_) {
            size = random_.log_uniform(1, 16);
        }
        settle_in(4 * life_);
    }

private:
    struct Job {
        size_t unit;
        int steps, steps_done;
        Texts tree;
    };

    void advance() override {
        // The server indexes the whole project at the start. The JIT compiles on demand.
        for (; !is_jit_ && indexed_ < loaded_part(unit_sizes_.size()); ++indexed_) {
            emit(indexed_);
        }
        for (int left = random_.poisson(requests_); left > 0; --left) {
            const size_t unit = popular(random_, unit_sizes_.size());
            jobs_.push_back({unit, random_.between(1, longest_job_ + 1), 0, Texts(&memory_)});
        }
        for (Job& job : jobs_) {
            for (int left = random_.round(unit_sizes_[job.unit] / job.steps); left > 0; --left) {
                job.tree.push_back(new_text());
            }
            // Some jobs fail, which leaves the old code in place.
            if (++job.steps_done == job.steps && random_.chance(0.85)) {
                emit(job.unit);
            }
        }
        jobs_.remove_if([](const Job& job) { return job.steps_done == job.steps; });
        if (is_jit_ && now_ % sweep_period_ == 0) {
            std::erase_if(code_,
                          [&](const auto& unit) { return now_ - unit.second.first > life_; });
        }
    }

    void emit(size_t unit) {
        Texts functions(&memory_);
        for (int left = 1 + random_.round(unit_sizes_[unit] / 4); left > 0; --left) {
            functions.emplace_back(2 * sizes_.draw(random_), 'x');
        }
        code_.insert_or_assign(unit, std::pair{now_, std::move(functions)});
    }

    double requests_, life_;
    bool is_jit_;
    int sweep_period_, longest_job_;
    size_t indexed_ = 0;
    std::vector<double> unit_sizes_;
    std::pmr::list<Job> jobs_{&memory_};
    std::pmr::map<size_t, std::pair<int, Texts>> code_{&memory_};  ///< With the step of each.
};

}  // namespace
}  // namespace families

int main(int argc, char** argv) {
    using namespace families;
    return run_program(argc, argv,
                       {{"database", make<Database>},
                        {"renderer", make<Renderer>},
                        {"router", make<Router>},
                        {"tracker", make<Tracker>},
                        {"compiler", make<Compiler>}});
}
