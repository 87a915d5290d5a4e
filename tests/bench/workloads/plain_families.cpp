// Families of plain blocks, on which the growth verdict may be tuned. families.h describes the
// command line.
//
// The structures reserve their own tables when they are built, so that all that is allocated in a
// step comes from their sites.
#include <list>
#include <utility>

#include "families.h"

namespace families {
namespace {

/// Owns a block of a site, or nothing.
class Block {
public:
    Block() = default;
    Block(Site& site, size_t size) : site_(&site), size_(size), data_(site.allocate(size)) {}
    Block(Block&& other) noexcept
        : site_(other.site_), size_(other.size_), data_(std::exchange(other.data_, nullptr)) {}
    Block& operator=(Block&& other) noexcept {
        std::swap(site_, other.site_);
        std::swap(size_, other.size_);
        std::swap(data_, other.data_);
        return *this;
    }
    ~Block() {
        if (data_ != nullptr) {
            site_->release(data_, size_);
        }
    }

private:
    Site* site_ = nullptr;
    size_t size_ = 0;
    void* data_ = nullptr;
};

size_t at_least(size_t lowest, double value) {
    return std::max(lowest, static_cast<size_t>(value));
}

/// A limit that a population with this mean reaches too seldom to matter.
size_t room_for(double mean) {
    return static_cast<size_t>(2 * mean) + 64;
}

/// A cache that evicts its oldest entry, or a random one.
class SlotCache : public Structure {
public:
    SlotCache(Setting& setting, bool evicts_oldest)
        : Structure(setting), evicts_oldest_(evicts_oldest), rate_(setting.rate) {
        const double life = setting.draw_life(1);
        slots_.resize(at_least(2, rate_ * life));
        regular_ = setting.random.chance(0.3);
        settle_in(life);
    }

private:
    void advance() override {
        int insertions = regular_ ? random_.round(rate_) : random_.poisson(rate_);
        for (; insertions > 0 || inserted_ < loaded_part(slots_.size()); --insertions) {
            const bool in_order = evicts_oldest_ || inserted_ < slots_.size();
            const size_t slot = in_order ? inserted_ % slots_.size() : random_.below(slots_.size());
            slots_[slot] = Block(site_, sizes_.draw(random_));
            ++inserted_;
        }
    }

    bool evicts_oldest_;
    double rate_;
    bool regular_;
    std::vector<Block> slots_;
    size_t inserted_ = 0;
};

/// Some keys are far more popular than others, so a few entries stay for the whole run.
class LruCache : public Structure {
public:
    explicit LruCache(Setting& setting) : Structure(setting), lookups_(1.5 * setting.rate) {
        const double life = setting.draw_life(1);
        entries_.resize(at_least(2, setting.rate * life));
        const double keys = static_cast<double>(entries_.size()) * setting.random.uniform(3, 10);
        by_key_.assign(static_cast<size_t>(keys), entries_.end());
        skew_ = setting.random.uniform(1, 4);
        settle_in(std::min(3 * life, setting.longest_settling));
    }

private:
    struct Entry {
        size_t key = 0;
        Block value;
    };

    void advance() override {
        int lookups = random_.poisson(lookups_);
        for (; lookups > 0 || misses_ < loaded_part(entries_.size()); --lookups) {
            const double position = std::pow(random_.unit(), skew_);
            look_up(static_cast<size_t>(position * static_cast<double>(by_key_.size())));
        }
    }

    void look_up(size_t key) {
        if (by_key_[key] == entries_.end()) {
            const auto oldest = std::prev(entries_.end());
            if (misses_++ >= entries_.size()) {
                by_key_[oldest->key] = entries_.end();
            }
            *oldest = {key, Block(site_, sizes_.draw(random_))};
            by_key_[key] = oldest;
        }
        entries_.splice(entries_.begin(), entries_, by_key_[key]);
    }

    double lookups_;
    double skew_;
    std::list<Entry> entries_;
    std::vector<std::list<Entry>::iterator> by_key_;
    size_t misses_ = 0;
};

std::unique_ptr<Structure> make_cache(Setting& setting) {
    if (setting.variant % 3 == 0) {
        return make<LruCache>(setting);
    }
    return std::make_unique<SlotCache>(setting, setting.variant % 3 == 1);
}

/// A first-in, first-out queue that drops what does not fit.
class Queue : public Structure {
protected:
    using Structure::Structure;

    void push(int count) {
        for (; count > 0 && length_ < ring_.size(); --count) {
            ring_[(head_ + length_++) % ring_.size()] = Block(site_, sizes_.draw(random_));
        }
    }

    void pop(size_t count) {
        for (; count > 0 && length_ > 0; --count, --length_) {
            ring_[head_] = Block();
            head_ = (head_ + 1) % ring_.size();
        }
    }

    std::vector<Block> ring_;

private:
    size_t head_ = 0;
    size_t length_ = 0;
};

/// Producer and consumer are about equally fast, so the length wanders between its bounds.
class WalkingQueue : public Queue {
public:
    explicit WalkingQueue(Setting& setting) : Queue(setting), arrivals_(setting.rate) {
        departures_ = arrivals_ * (setting.random.chance(0.5) ? 1 : setting.random.uniform(1, 1.3));
        // The walk forgets its start with a time constant of capacity^2 / (pi^2 rate). Five of
        // those make the settling time.
        const double largest = std::min(std::sqrt(2 * arrivals_ * setting.longest_settling),
                                        2 * arrivals_ * setting.longest_life);
        const double capacity = setting.random.log_uniform(std::min(4.0, largest), largest);
        ring_.resize(at_least(2, capacity));
        settle_in(capacity * capacity / (2 * arrivals_));
    }

private:
    void advance() override {
        pop(random_.poisson(departures_));
        push(random_.poisson(arrivals_));
    }

    double arrivals_;
    double departures_;
};

/// Work comes in bursts at random times, and a faster consumer works it off.
class BurstyQueue : public Queue {
public:
    explicit BurstyQueue(Setting& setting) : Queue(setting), gap_(setting.draw_period()) {
        burst_ = setting.rate * gap_;
        departures_ = setting.rate * setting.random.uniform(1.5, 4);
        ring_.resize(at_least(4, burst_ * setting.random.uniform(1.5, 4)));
        settle_in(std::min(10 * gap_, setting.longest_settling));
    }

private:
    void advance() override {
        pop(random_.round(departures_));
        if (random_.chance(1 / gap_)) {
            push(random_.round(random_.exponential(burst_)));
        }
    }

    double gap_;
    double burst_;
    double departures_;
};

/// Items gather and are drained all at once, at regular or slightly varying intervals.
class BatchQueue : public Queue {
public:
    explicit BatchQueue(Setting& setting)
        : Queue(setting), arrivals_(setting.rate), period_(setting.draw_period()) {
        jitter_ = setting.random.chance(0.5) ? period_ / 3 : 0;
        next_drain_ = setting.random.between(1, period_);
        ring_.resize(room_for(arrivals_ * period_));
        settle_in(period_ + jitter_);
    }

private:
    void advance() override {
        if (now_ == next_drain_) {
            pop(ring_.size());
            next_drain_ += period_ + random_.between(-jitter_, jitter_);
        }
        push(random_.poisson(arrivals_));
    }

    double arrivals_;
    int period_;
    int jitter_;
    int next_drain_;
};

std::unique_ptr<Structure> make_queue(Setting& setting) {
    constexpr std::array variants{make<WalkingQueue>, make<BurstyQueue>, make<BatchQueue>};
    return variants[setting.variant % variants.size()](setting);
}

/// Each block gets its lifetime at birth, from a uniform or a geometric distribution.
class Timers : public Structure {
public:
    explicit Timers(Setting& setting)
        : Structure(setting), rate_(setting.rate), geometric_(setting.variant % 2 == 0) {
        // After five mean lives, a geometric population is within 1% of its level.
        const double lives_to_settle = geometric_ ? 5 : 2;
        life_ = setting.draw_life(lives_to_settle);
        spread_ = setting.random.uniform(0.2, 1);
        timers_.reserve(room_for(rate_ * (life_ + 1)));
        settle_in(lives_to_settle * life_);
    }

private:
    struct Timer {
        double deadline;
        Block payload;
    };

    static bool is_later(const Timer& one, const Timer& other) {
        return one.deadline > other.deadline;
    }

    void advance() override {
        int count = random_.poisson(rate_);
        for (; count > 0 && timers_.size() < timers_.capacity(); --count) {
            const double life = geometric_ ? random_.exponential(life_)
                                           : life_ * random_.uniform(1 - spread_, 1 + spread_);
            timers_.push_back({now_ + random_.unit() + life, Block(site_, sizes_.draw(random_))});
            std::push_heap(timers_.begin(), timers_.end(), is_later);
        }
        while (!timers_.empty() && timers_.front().deadline < now_ + 1) {
            std::pop_heap(timers_.begin(), timers_.end(), is_later);
            timers_.pop_back();
        }
    }

    double rate_;
    bool geometric_;
    double life_;
    double spread_;
    std::vector<Timer> timers_;
};

/// A level of an adaptive mesh. A regrid replaces some patches with ones of other sizes, or
/// rebuilds the level with another number of patches.
class Regrid : public Structure {
public:
    explicit Regrid(Setting& setting) : Structure(setting), rebuilds_(setting.variant % 3 == 0) {
        period_ = setting.random.chance(0.3) ? 1 : setting.draw_period();
        phase_ = setting.random.chance(0.5) ? 0 : setting.random.between(0, period_ - 1);
        const double life = rebuilds_ ? period_ : std::max<double>(period_, setting.draw_life(1));
        share_replaced_ = period_ / life;
        usual_count_ = at_least(3, setting.rate * life);
        count_ = usual_count_;
        patches_.reserve(2 * usual_count_);
        longest_side_ = setting.random.between(4, 32);
        cell_bytes_ = 8 * setting.random.between(1, 5);
        settle_in(life);
    }

private:
    Block new_patch() {
        const size_t width = random_.between(2, longest_side_);
        const size_t height = random_.between(2, longest_side_);
        return {site_, width * height * cell_bytes_};
    }

    void advance() override {
        if (now_ % period_ == phase_) {
            regrid();
        }
        while (patches_.size() < loaded_part(count_)) {
            patches_.push_back(new_patch());
        }
    }

    void regrid() {
        if (rebuilds_) {
            patches_.clear();
            count_ = random_.round(static_cast<double>(usual_count_) * random_.uniform(0.7, 1.3));
            return;
        }
        const double count = static_cast<double>(patches_.size()) * share_replaced_;
        for (int left = random_.round(count); left > 0; --left) {
            patches_[random_.below(patches_.size())] = new_patch();
        }
    }

    bool rebuilds_;
    int period_;
    int phase_;
    double share_replaced_;
    size_t usual_count_;
    size_t count_;
    int longest_side_;
    size_t cell_bytes_;
    std::vector<Block> patches_;
};

/// Random individuals die. Either newcomers arrive in litters at a constant rate, or the living
/// breed and crowding holds their number down.
class Population : public Structure {
public:
    explicit Population(Setting& setting) : Structure(setting), breeds_(setting.variant % 2 == 0) {
        // A shorter life would let the births of one step overshoot the level.
        life_ = std::max(1.5, setting.draw_life(1));
        level_ = std::max(3.0, setting.rate * life_);
        litter_ = breeds_ ? 1 : setting.random.between(1, 3);
        living_.reserve(room_for(level_));
        founding_steps_ = static_cast<int>(std::min(life_, setting.longest_settling / 2));
        settle_in(std::min(4 * life_, setting.longest_settling));
    }

private:
    void advance() override {
        const double count = static_cast<double>(living_.size());
        // A few immigrants keep a breeding population from dying out.
        const double births = (breeds_ ? 0.9 * count + 0.1 * level_ : level_) / life_;
        const double deaths = count / life_ * (breeds_ ? count / level_ : 1);
        for (int left = random_.poisson(deaths); left > 0 && !living_.empty(); --left) {
            std::swap(living_[random_.below(living_.size())], living_.back());
            living_.pop_back();
        }
        int newcomers = litter_ * random_.poisson(births / litter_);
        if (now_ < founding_steps_) {
            const double target = level_ * (now_ + 1) / founding_steps_;
            newcomers = random_.round(target) - static_cast<int>(living_.size());
        }
        for (; newcomers > 0 && living_.size() < living_.capacity(); --newcomers) {
            living_.emplace_back(site_, sizes_.draw(random_));
        }
    }

    bool breeds_;
    double life_;
    double level_;
    int litter_;
    int founding_steps_;
    std::vector<Block> living_;
};

}  // namespace
}  // namespace families

int main(int argc, char** argv) {
    using namespace families;
    return run_program(argc, argv,
                       {{"cache", make_cache},
                        {"queue", make_queue},
                        {"timers", make<Timers>},
                        {"regrid", make<Regrid>},
                        {"population", make<Population>}});
}
