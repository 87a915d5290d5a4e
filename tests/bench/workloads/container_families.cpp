// Families of standard containers, each with many stacks, on which the growth verdict may be tuned.
// families.h describes the command line.
#include <deque>
#include <numbers>
#include <set>
#include <unordered_map>
#include <utility>

#include "containers.h"

namespace families {
namespace {

/// The sessions of a web server. A request renews its user's session, and a periodic sweep
/// removes those that have been idle for too long.
class Sessions : public Containers {
public:
    explicit Sessions(Setting& setting) : Containers(setting), requests_(setting.rate / 3) {
        // Renewals and the wait for a sweep make a session last about two timeouts.
        timeout_ = setting.draw_life(2) / 2;
        sweep_period_ = static_cast<int>(
            std::clamp(timeout_ * setting.random.uniform(0.2, 1), 1.0, setting.steps / 6.0));
        users_ = count_of(requests_ * timeout_ * setting.random.log_uniform(2, 50), 8);
        history_length_ = setting.random.between(1, 4);
        settle_in(4 * timeout_);
    }

private:
    struct Session {
        std::pmr::string token;
        std::pmr::vector<std::pmr::string> recent_pages;
        int last_seen = 0;
    };

    void advance() override {
        if (now_ == 0) {
            sessions_.reserve(users_);  // Otherwise a rare crowd would enlarge the table for good.
        }
        for (int left = random_.poisson(requests_); left > 0; --left) {
            serve(random_.below(users_));
        }
        if (now_ % sweep_period_ == 0) {
            std::erase_if(sessions_, [this](const auto& entry) {
                return now_ - entry.second.last_seen > timeout_;
            });
        }
    }

    void serve(size_t user) {
        auto found = sessions_.find(user);
        if (found == sessions_.end()) {
            Session session{std::pmr::string(32, 't', &memory_),
                            std::pmr::vector<std::pmr::string>(&memory_)};
            found = sessions_.emplace(user, std::move(session)).first;
        }
        Session& session = found->second;
        session.last_seen = now_;
        if (session.recent_pages.size() == history_length_) {
            session.recent_pages.erase(session.recent_pages.begin());
        }
        session.recent_pages.push_back(new_text());
    }

    double requests_;
    double timeout_;
    int sweep_period_;
    size_t users_;
    size_t history_length_;
    std::pmr::unordered_map<size_t, Session> sessions_{&memory_};
};

/// A fixed number of particles hop between the cells of a ring. The cells' vectors double as they
/// need, and are trimmed when the neighbour list is rebuilt.
class Particles : public Containers {
public:
    explicit Particles(Setting& setting) : Containers(setting), period_(setting.draw_period()) {
        cell_count_ = count_of(setting.rate * period_ / 2, 3);
        const double density = setting.random.log_uniform(2, 20);
        total_ = count_of(static_cast<double>(cell_count_) * density, 1);
        hops_ = setting.rate * setting.random.uniform(1, 3);
        staggered_ = setting.variant % 2 == 0;
        loading_steps_ = setting.random.between(1, std::max(1, period_ / 2));
        settle_in(loading_steps_ + period_);
    }

private:
    struct Particle {
        std::array<double, 3> position;
        std::array<double, 3> velocity;
    };

    void advance() override {
        cells_.resize(cell_count_);
        for (; loaded_ < std::min(total_, total_ * (now_ + 1) / loading_steps_); ++loaded_) {
            cells_[random_.below(cell_count_)].emplace_back();
        }
        for (int left = random_.poisson(hops_); left > 0; --left) {
            hop(random_.below(cell_count_));
        }
        if (staggered_) {
            for (size_t cell = now_ % period_; cell < cell_count_; cell += period_) {
                cells_[cell].shrink_to_fit();
            }
        }
        if (now_ % period_ == 0) {
            rebuild_neighbour_list();
        }
    }

    /// Fuller cells lose particles more often, which keeps the density even.
    void hop(size_t cell) {
        auto& from = cells_[cell];
        if (random_.below(2 * total_ / cell_count_) < from.size()) {
            const size_t offset = random_.chance(0.5) ? 1 : cell_count_ - 1;
            cells_[(cell + offset) % cell_count_].push_back(from.back());
            from.pop_back();
        }
    }

    void rebuild_neighbour_list() {
        size_t pairs = 0;
        for (auto& cell : cells_) {
            pairs += cell.size() * cell.size() / 2;
            if (!staggered_) {
                cell.shrink_to_fit();
            }
        }
        neighbours_ = std::pmr::vector<uint32_t>(pairs, &memory_);
    }

    int period_;
    size_t cell_count_;
    size_t total_;
    double hops_;
    bool staggered_;
    int loading_steps_;
    size_t loaded_ = 0;
    std::pmr::vector<std::pmr::vector<Particle>> cells_{&memory_};
    std::pmr::vector<uint32_t> neighbours_{&memory_};
};

/// A store with snapshot isolation. An update copies a path of an immutable tree, and each reader
/// keeps the version at which it began alive.
class Snapshots : public Containers {
public:
    explicit Snapshots(Setting& setting) : Containers(setting) {
        const double life = setting.draw_life(1);
        depth_ = static_cast<int>(std::log2(std::max(4.0, setting.rate * life / 3)));
        updates_ = setting.rate / (depth_ + 1);
        loading_steps_ = std::max(1, static_cast<int>(life / 2));
        longest_read_ = std::clamp(life / 2, 1.0, setting.steps / 6.0);
        new_readers_ = std::min(setting.rate, setting.random.log_uniform(1, 8) / longest_read_);
        settle_in(loading_steps_ + longest_read_);
    }

private:
    struct Node;
    using Tree = std::shared_ptr<const Node>;
    struct Node {
        std::array<Tree, 2> children;
        std::pmr::string value;
    };

    Tree updated(const Tree& tree, size_t key, int levels) {
        const std::pmr::polymorphic_allocator<Node> allocator(&memory_);
        if (levels == 0) {
            return std::allocate_shared<Node>(allocator, Node{{}, new_text()});
        }
        Node copy{tree ? tree->children : std::array<Tree, 2>{}, {}};
        copy.children[key % 2] = updated(copy.children[key % 2], key / 2, levels - 1);
        return std::allocate_shared<Node>(allocator, std::move(copy));
    }

    void advance() override {
        const size_t keys = size_t{1} << depth_;
        for (; loaded_ < std::min(keys, keys * (now_ + 1) / loading_steps_); ++loaded_) {
            current_ = updated(current_, loaded_, depth_);
        }
        for (int left = random_.poisson(updates_); left > 0; --left) {
            current_ = updated(current_, random_.below(keys), depth_);
        }
        readers_.erase(readers_.begin(), readers_.upper_bound(now_));
        for (int left = random_.poisson(new_readers_); left > 0; --left) {
            readers_.emplace(now_ + random_.uniform(0, longest_read_), current_);
        }
    }

    int depth_;
    double updates_;
    int loading_steps_;
    double longest_read_;
    double new_readers_;
    size_t loaded_ = 0;
    Tree current_;
    std::pmr::multimap<double, Tree> readers_{&memory_};  ///< By the time at which they finish.
};

/// The contact network of an epidemic model. Some people change their contacts far more often
/// than others, and now and then one is isolated. Lost contacts are made up for gradually.
class Graph : public Containers {
public:
    explicit Graph(Setting& setting) : Containers(setting), changes_(setting.rate / 2) {
        const double life = setting.draw_life(1);
        usual_edges_ = count_of(changes_ * life, 4);
        const double degree = setting.random.uniform(2, 8);
        people_ = count_of(2 * static_cast<double>(usual_edges_) / degree, 12);
        skew_ = setting.random.uniform(1, 3);
        isolations_ = changes_ / degree * setting.random.uniform(0, 0.5);
        recovery_ = std::min(1.0, setting.random.log_uniform(8, 40) / life);
        settle_in(life);
    }

private:
    void advance() override {
        contacts_.resize(people_);
        for (int left = random_.poisson(changes_); left > 0; --left) {
            const double activity = std::pow(random_.unit(), skew_);
            const auto person = static_cast<size_t>(activity * static_cast<double>(people_));
            if (drop_contact(person)) {
                connect(person);
            }
        }
        for (int left = random_.poisson(isolations_); left > 0; --left) {
            const size_t person = random_.below(people_);
            while (drop_contact(person)) {
            }
        }
        const auto missing = static_cast<double>(loaded_part(usual_edges_) - edges_);
        for (int left = random_.round(missing * (is_settled() ? recovery_ : 1)); left > 0; --left) {
            connect(random_.below(people_));
        }
    }

    void connect(size_t person) {
        const size_t other = random_.below(people_);
        if (other != person && contacts_[person].insert(other).second) {
            contacts_[other].insert(person);
            ++edges_;
        }
    }

    bool drop_contact(size_t person) {
        auto& contacts = contacts_[person];
        if (contacts.empty()) {
            return false;
        }
        const auto dropped = std::next(contacts.begin(), random_.below(contacts.size()));
        contacts_[*dropped].erase(person);
        contacts.erase(dropped);
        --edges_;
        return true;
    }

    double changes_;
    size_t usual_edges_;
    size_t people_;
    double skew_;
    double isolations_;
    double recovery_;
    size_t edges_ = 0;
    std::pmr::vector<std::pmr::set<size_t>> contacts_{&memory_};
};

/// A log-structured store with a fixed set of keys. A full write buffer becomes a sorted run, and
/// a few runs are then merged into the base, which drops the values that they replace.
class LogStore : public Containers {
public:
    explicit LogStore(Setting& setting) : Containers(setting), writes_(setting.rate / 2) {
        const int cycle = setting.draw_period();
        runs_to_merge_ = setting.random.between(2, 4);
        buffer_limit_ = count_of(writes_ * cycle / static_cast<double>(runs_to_merge_), 1);
        // With a slow writer, fewer runs keep the cycle from becoming longer than was drawn.
        runs_to_merge_ = std::min(runs_to_merge_, count_of(writes_ * cycle, 1));
        keys_ = count_of(writes_ * setting.draw_life(1) / 2, 3 * buffer_limit_);
        loading_steps_ = setting.random.between(1, std::max(1, cycle / 2));
        settle_in(loading_steps_ + cycle);
    }

private:
    using SortedRun = std::pmr::vector<std::pair<size_t, std::pmr::string>>;

    void advance() override {
        for (; loaded_ < std::min(keys_, keys_ * (now_ + 1) / loading_steps_); ++loaded_) {
            base_.emplace(loaded_, new_text());
        }
        for (int left = random_.poisson(writes_); left > 0; --left) {
            buffer_.insert_or_assign(random_.below(keys_), new_text());
            if (++buffered_writes_ == buffer_limit_) {
                flush();
            }
        }
    }

    void flush() {
        runs_.emplace_back(std::make_move_iterator(buffer_.begin()),
                           std::make_move_iterator(buffer_.end()));
        buffer_.clear();
        buffered_writes_ = 0;
        if (runs_.size() < runs_to_merge_) {
            return;
        }
        for (SortedRun& run : runs_) {
            for (auto& [key, value] : run) {
                base_.insert_or_assign(key, std::move(value));
            }
        }
        runs_.clear();
    }

    double writes_;
    size_t runs_to_merge_;
    size_t buffer_limit_;
    size_t keys_;
    int loading_steps_;
    size_t loaded_ = 0;
    size_t buffered_writes_ = 0;
    std::pmr::map<size_t, std::pmr::string> buffer_{&memory_};
    std::pmr::vector<SortedRun> runs_{&memory_};
    std::pmr::map<size_t, std::pmr::string> base_{&memory_};
};

/// A server whose load follows a daily cycle. Most connections are short and a few are long. Each
/// has an outbox, and a read buffer that comes from a small pool.
class Connections : public Containers {
public:
    explicit Connections(Setting& setting) : Containers(setting), arrivals_(setting.rate / 6) {
        longest_ = std::min(3 * setting.draw_life(3), setting.longest_settling);
        day_ = std::max(4, setting.draw_period());
        swing_ = setting.variant % 2 == 0 ? setting.random.uniform(0.2, 0.9) : 0;
        pool_limit_ = setting.random.between(1, 8);
        buffer_bytes_ = size_t{256} << setting.random.between(0, 4);
        settle_in(longest_);
    }

private:
    struct Connection {
        std::pmr::vector<char> read_buffer;
        std::pmr::deque<std::pmr::string> outbox;
    };

    static constexpr size_t outbox_limit = 4;

    void advance() override {
        pool_.reserve(pool_limit_);
        const double load = 1 + swing_ * std::sin(2 * std::numbers::pi * now_ / day_);
        for (int left = random_.poisson(arrivals_ * load); left > 0; --left) {
            accept();
        }
        for (int left = random_.poisson(2 * arrivals_ * load); left > 0; --left) {
            if (const auto found = open_.lower_bound(draw_deadline()); found != open_.end()) {
                send(found->second);
            }
        }
        // Idle buffers expire. Otherwise the pool would follow the highest load for a long time.
        pool_.resize(random_.round(0.5 * static_cast<double>(pool_.size())));
        while (!open_.empty() && open_.begin()->first < now_ + 1) {
            if (pool_.size() < pool_limit_) {
                pool_.push_back(std::move(open_.begin()->second.read_buffer));
            }
            open_.erase(open_.begin());
        }
    }

    double draw_deadline() { return now_ + random_.log_uniform(0.5, longest_ + 1); }

    void accept() {
        Connection connection{std::pmr::vector<char>(&memory_),
                              std::pmr::deque<std::pmr::string>(&memory_)};
        if (pool_.empty()) {
            connection.read_buffer.reserve(buffer_bytes_);
        } else {
            connection.read_buffer = std::move(pool_.back());
            pool_.pop_back();
        }
        open_.emplace(draw_deadline(), std::move(connection));
    }

    void send(Connection& connection) {
        if (connection.outbox.size() == outbox_limit || random_.chance(0.5)) {
            connection.outbox.clear();
        }
        connection.outbox.push_back(new_text());
    }

    double arrivals_;
    double longest_;
    int day_;
    double swing_;
    size_t pool_limit_;
    size_t buffer_bytes_;
    std::pmr::vector<std::pmr::vector<char>> pool_{&memory_};
    std::pmr::multimap<double, Connection> open_{&memory_};  ///< By the time at which they close.
};

}  // namespace
}  // namespace families

int main(int argc, char** argv) {
    using namespace families;
    return run_program(argc, argv,
                       {{"sessions", make<Sessions>},
                        {"particles", make<Particles>},
                        {"snapshots", make<Snapshots>},
                        {"graph", make<Graph>},
                        {"logstore", make<LogStore>},
                        {"connections", make<Connections>}});
}
