// What the programs of growth_accuracy.py share. Each is run as
//
//     PROGRAM FAMILY SITES STEPS SEED START LEAK [LENGTH]
//
// A family is a kind of healthy, bounded data structure. A run has SITES of them, each with its
// own allocating function, and draws all their parameters from SEED.
//
// START is `warm` (in equilibrium before the first step) or `cold` (empty at the first step, and
// filled within a third of the steps).
//
// LEAK is `none`, `own` (a function that does nothing but leak) or `shared` (the stacks of one
// healthy site also leak). The guilty function's name is printed at the end. If chance makes a
// shared leak too small or its site's blocks too long-lived, the exit status is 3.
//
// LENGTH is for checking a family without heapscope. The same structures then run for that many
// steps, and their live bytes and blocks are printed at each.
#pragma once

#include <valgrind/heapscope.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <memory>
#include <random>
#include <string>
#include <vector>

#include "workload.h"

namespace families {

/// The distributions are written out because those of <random> differ between libraries.
class Random {
public:
    explicit Random(uint64_t seed) : state_(std::mt19937_64(seed)()) {}

    /// An independent generator, so that one structure's draws do not shift another's.
    Random split() { return Random(next_random_from(&state_)); }

    double unit() { return (next_random_from(&state_) + 0.5) / 0x1p31; }
    bool chance(double probability) { return unit() < probability; }
    size_t below(size_t limit) { return static_cast<size_t>(unit() * static_cast<double>(limit)); }
    int between(int low, int high) { return low + static_cast<int>(below(high - low + 1)); }
    double uniform(double low, double high) { return low + unit() * (high - low); }
    double log_uniform(double low, double high) { return low * std::pow(high / low, unit()); }
    double exponential(double mean) { return -mean * std::log(unit()); }

    /// Rounds up or down at random, which keeps the mean.
    int round(double value) { return static_cast<int>(value + unit()); }

    int poisson(double mean) {
        constexpr double largest_part = 500;  // exp(-mean) must not underflow.
        if (mean > largest_part) {
            return poisson(largest_part) + poisson(mean - largest_part);
        }
        const double limit = std::exp(-mean);
        int count = 0;
        for (double product = unit(); product > limit; product *= unit()) {
            ++count;
        }
        return count;
    }

private:
    uint64_t state_;
};

inline bool use_wrapper = false;

// KEEP after a call stops it from becoming a jump, which would drop the caller from the stack.
[[gnu::noinline]] inline void* xmalloc(size_t size) {
    void* block = std::malloc(size);
    if (block == nullptr) {
        std::abort();
    }
    KEEP(block, 0);
    return block;
}

struct AllocatingFunction {
    void* (*call)(size_t);
    const char* name;
};

// The tag differs in each function, so that neither compiler nor linker can fold them into one.
// NOLINTBEGIN(bugprone-macro-parentheses): it takes the pointer type for a product.
#define DEFINE_ALLOCATING_FUNCTION(name)                               \
    [[gnu::noinline]] inline void* name(size_t size) {                 \
        void* block = use_wrapper ? xmalloc(size) : std::malloc(size); \
        KEEP(block, __COUNTER__);                                      \
        return block;                                                  \
    }
// NOLINTEND(bugprone-macro-parentheses)
#define LIST_ALLOCATING_FUNCTION(name) {name, #name},

// clang-format off
#define TIMES_10(F, p) \
    F(p##0) F(p##1) F(p##2) F(p##3) F(p##4) F(p##5) F(p##6) F(p##7) F(p##8) F(p##9)
#define TIMES_100(F, p) \
    TIMES_10(F, p##0) TIMES_10(F, p##1) TIMES_10(F, p##2) TIMES_10(F, p##3) TIMES_10(F, p##4) \
    TIMES_10(F, p##5) TIMES_10(F, p##6) TIMES_10(F, p##7) TIMES_10(F, p##8) TIMES_10(F, p##9)
#define TIMES_1000(F, p) \
    TIMES_100(F, p##0) TIMES_100(F, p##1) TIMES_100(F, p##2) TIMES_100(F, p##3) \
    TIMES_100(F, p##4) TIMES_100(F, p##5) TIMES_100(F, p##6) TIMES_100(F, p##7) \
    TIMES_100(F, p##8) TIMES_100(F, p##9)
// clang-format on

TIMES_1000(DEFINE_ALLOCATING_FUNCTION, site_)
TIMES_1000(DEFINE_ALLOCATING_FUNCTION, first_fill_)
DEFINE_ALLOCATING_FUNCTION(leak_one_block)

constexpr int most_sites = 1000;
inline constexpr AllocatingFunction site_functions[] = {
    TIMES_1000(LIST_ALLOCATING_FUNCTION, site_)};
inline constexpr AllocatingFunction first_fill_functions[] = {
    TIMES_1000(LIST_ALLOCATING_FUNCTION, first_fill_)};

/// Reserved before recording starts, so that keeping a block allocates nothing else.
inline std::vector<void*> leaked_blocks;

/// Where one structure gets its blocks. The counts leave out leaked blocks.
struct Site {
    const AllocatingFunction* function = nullptr;
    int leaks_due = 0;
    size_t allocations = 0;
    size_t live_blocks = 0;
    size_t live_bytes = 0;

    [[gnu::noinline]] void* allocate(size_t size) {
        ++allocations;
        ++live_blocks;
        live_bytes += size;
        // One call makes both the leaked blocks and the healthy one, so their stacks are equal.
        void* volatile block = nullptr;
        for (volatile bool done = false; !done;) {
            block = function->call(size);
            done = !keep_if_due(block);
        }
        return block;
    }

    void release(void* block, size_t size) {
        --live_blocks;
        live_bytes -= size;
        std::free(block);
    }

private:
    bool keep_if_due(void* block) {
        if (leaks_due == 0) {
            return false;
        }
        --leaks_due;
        leaked_blocks.push_back(block);
        return true;
    }
};

/// The block sizes of one structure: fixed, uniform, or mostly small with a few large ones.
struct Sizes {
    double low = 0;
    double high = 0;
    bool skewed = false;

    size_t draw(Random& random) const {
        return static_cast<size_t>(skewed ? random.log_uniform(low, high)
                                          : random.uniform(low, high));
    }
};

/// What a structure is built from. The limits keep the truth of the run beyond dispute.
struct Setting {
    Site& site;
    Random random;
    Sizes sizes;
    double rate;     ///< Roughly how many blocks to allocate in a step.
    size_t variant;  ///< A family takes this modulo the number of its variants.
    int steps;
    double longest_life;      ///< The limit of the blocks' mean life, in steps.
    double longest_settling;  ///< The limit of the steps from empty to equilibrium.

    /// A mean life for a structure that needs `lives_to_settle` of them to reach equilibrium.
    double draw_life(double lives_to_settle) {
        const double longest = std::min(longest_life, longest_settling / lives_to_settle);
        return random.log_uniform(std::min(2.0, longest / 2), longest);
    }

    /// A cycle must show several times, or nobody could tell its rise from growth.
    int draw_period() {
        const double longest = std::min({steps / 5.0, longest_life, 100.0});
        return static_cast<int>(random.log_uniform(2, std::max(2.0, longest) + 1));
    }
};

class Structure {
public:
    explicit Structure(const Setting& setting)
        : site_(setting.site), random_(setting.random), sizes_(setting.sizes) {
        random_ = random_.split();
    }
    virtual ~Structure() = default;

    void step() {
        advance();
        ++now_;
    }

    /// The steps from empty to equilibrium.
    int settling_steps() const { return settling_steps_; }
    bool is_settled() const { return now_ >= settling_steps_; }

protected:
    virtual void advance() = 0;

    void settle_in(double steps) { settling_steps_ = std::max(1, static_cast<int>(steps)); }

    /// How much of `full` a structure that is loaded evenly holds after the present step.
    size_t loaded_part(size_t full) const {
        return is_settled() ? full : full * (now_ + 1) / settling_steps_;
    }

    Site& site_;
    Random random_;
    Sizes sizes_;
    int now_ = 0;

private:
    int settling_steps_ = 1;
};

using Factory = std::unique_ptr<Structure> (*)(Setting&);

template <typename Family>
std::unique_ptr<Structure> make(Setting& setting) {
    return std::make_unique<Family>(setting);
}

struct Arguments {
    Factory factory;
    int sites;
    int steps;
    uint64_t seed;
    bool warm;
    std::string leak;
    int length;  ///< 0 unless the live bytes are to be printed.
};

class Run {
public:
    explicit Run(const Arguments& arguments)
        : arguments_(arguments), random_(arguments.seed), sites_(arguments.sites) {
        use_wrapper = random_.chance(0.3);
        has_first_fill_ = random_.chance(0.3);
        has_own_warm_up_loop_ = random_.chance(0.5);
        if (const size_t index = random_.below(sites_.size()); arguments.leak == "shared") {
            guilty_ = &sites_[index];
        }
        build_structures();
        schedule_leaks();
    }

    ~Run() {
        for (void* block : leaked_blocks) {
            std::free(block);
        }
    }

    void run() {
        int first = 0;
        if (arguments_.warm) {
            for (const auto& structure : structures_) {
                first = std::min(first, -structure->settling_steps());
            }
        }
        // With a loop of its own, the warm-up allocates from the same lines but other stacks.
        for (; has_own_warm_up_loop_ && first < 0; ++first) {
            advance_structures(first);
        }
        const int end = arguments_.length > 0 ? arguments_.length : arguments_.steps;
        for (int step = first; step < end; ++step) {
            begin_step(step);
            advance_structures(step);
        }
        VALGRIND_STOP_MEM_RECORDING;
    }

    /// Prints the guilty function, if any, and returns the exit status.
    int report() const {
        if (guilty_ != nullptr) {
            // By Little's law, the mean life is the mean level divided by the rate.
            const double life = guilty_block_steps_ / static_cast<double>(guilty_->allocations);
            if (leaks_seen_ < fewest_shared_leaks || !(life < arguments_.steps / 10.0)) {
                std::fprintf(stderr, "unfit seed: %zu leaks, mean life %.1f\n", leaks_seen_, life);
                return 3;
            }
            std::puts(guilty_->function->name);
        } else if (arguments_.leak == "own") {
            std::puts("leak_one_block");
        }
        return 0;
    }

private:
    static constexpr int fewest_own_leaks = 15;
    static constexpr int fewest_shared_leaks = 30;

    Sizes draw_sizes(bool fixed) {
        const double low = 8 * std::floor(random_.log_uniform(2, 64));
        return {low, fixed ? low : low * random_.log_uniform(1.5, 32), random_.chance(0.5)};
    }

    void build_structures() {
        const double steps = arguments_.steps;
        const double share_of_fixed_sizes = std::array{0.0, 0.5, 1.0}[random_.below(3)];
        const bool same_sizes = random_.chance(0.25);
        const Sizes common_sizes = draw_sizes(random_.chance(share_of_fixed_sizes));
        const bool same_variant = random_.chance(0.6);
        const size_t common_variant = random_.below(60);
        // Every site is active often enough to be seen, and many sites are each less busy.
        const double lowest_rate = std::clamp(10 / steps, 0.05, 1.0);
        const double highest_rate = std::clamp(2000.0 / arguments_.sites, 4.0, 60.0);
        for (Site& site : sites_) {
            const bool guilty = &site == guilty_;
            Setting setting{
                .site = site,
                .random = random_.split(),
                .sizes =
                    same_sizes ? common_sizes : draw_sizes(random_.chance(share_of_fixed_sizes)),
                .rate = guilty ? random_.log_uniform(2, 60)
                               : random_.log_uniform(lowest_rate, highest_rate),
                .variant = same_variant ? common_variant : random_.below(60),
                .steps = arguments_.steps,
                .longest_life = guilty ? steps / 11 : 300,
                .longest_settling = arguments_.warm ? 1500 : steps / 3,
            };
            site.function = &site_functions[structures_.size()];
            structures_.push_back(arguments_.factory(setting));
        }
    }

    /// Plans the leaked blocks of each step. The last step has none, as no snapshot follows it.
    void schedule_leaks() {
        if (arguments_.leak == "none") {
            return;
        }
        const int steps = arguments_.steps - 1;
        const int fewest = guilty_ != nullptr ? fewest_shared_leaks : fewest_own_leaks;
        const int every_step = (fewest + steps - 1) / steps;
        const int longest_period = std::clamp(steps / fewest, 1, 20);
        const size_t pattern = random_.below(3);
        const int period =
            pattern == 1 ? random_.between(std::min(2, longest_period), longest_period) : 1;
        const double mean = random_.log_uniform(1.2 * fewest / steps, 0.8 * every_step);
        int total = 0;
        while (total < fewest) {
            total = 0;
            leaks_.clear();
            for (int step = 0; step < steps; ++step) {
                const int regular = step % period == 0 ? every_step : 0;
                leaks_.push_back(pattern == 2 ? random_.round(mean) : regular);
                total += leaks_.back();
            }
        }
        leaked_blocks.reserve(total);
        const double size = 8 * std::floor(random_.log_uniform(1, 17));
        leak_sizes_ = random_.chance(0.5) ? Sizes{size, size} : Sizes{8, 2 * size};
    }

    [[gnu::noinline]] void begin_step(int step) {
        if (step < 0) {
            return;
        }
        if (step == 0) {
            for (Site& site : sites_) {
                site.allocations = 0;
            }
            VALGRIND_START_MEM_RECORDING;
        }
        VALGRIND_TAKE_NAMED_SNAPSHOT("step");
        leaks_seen_ = leaked_blocks.size();
        if (arguments_.length > 0) {
            print_live_heap();
        }
        const int leaks = static_cast<size_t>(step) < leaks_.size() ? leaks_[step] : 0;
        if (guilty_ != nullptr) {
            guilty_block_steps_ += static_cast<double>(guilty_->live_blocks);
            guilty_->leaks_due += leaks;
            return;
        }
        for (int count = 0; count < leaks; ++count) {
            leaked_blocks.push_back(leak_one_block(leak_sizes_.draw(random_)));
        }
    }

    [[gnu::noinline]] void advance_structures(int step) {
        for (size_t index = 0; index < sites_.size(); ++index) {
            Structure& structure = *structures_[index];
            if (step < -structure.settling_steps()) {
                continue;
            }
            Site& site = sites_[index];
            // The guilty site keeps to one function, so that there is only one right answer.
            const bool first_fill =
                has_first_fill_ && !structure.is_settled() && (&site != guilty_ || arguments_.warm);
            site.function = first_fill ? &first_fill_functions[index] : &site_functions[index];
            structure.step();
        }
    }

    void print_live_heap() const {
        size_t bytes = 0;
        size_t blocks = 0;
        for (const Site& site : sites_) {
            bytes += site.live_bytes;
            blocks += site.live_blocks;
        }
        std::printf("%zu %zu\n", bytes, blocks);
    }

    Arguments arguments_;
    Random random_;
    std::vector<Site> sites_;
    std::vector<std::unique_ptr<Structure>> structures_;
    bool has_first_fill_ = false;
    bool has_own_warm_up_loop_ = false;

    std::vector<int> leaks_;
    Sizes leak_sizes_;
    size_t leaks_seen_ = 0;   ///< By the latest snapshot.
    Site* guilty_ = nullptr;  ///< Only for a shared leak.
    double guilty_block_steps_ = 0;
};

inline int run_program(int argc, char** argv, const std::map<std::string, Factory>& factories) {
    const std::vector<std::string> words(argv, argv + argc);
    if (argc == 7 || argc == 8) {
        const auto family = factories.find(words[1]);
        const Arguments arguments{
            .factory = family != factories.end() ? family->second : nullptr,
            .sites = static_cast<int>(argument(argc, argv, 2)),
            .steps = static_cast<int>(argument(argc, argv, 3)),
            .seed = static_cast<uint64_t>(argument(argc, argv, 4)),
            .warm = words[5] == "warm",
            .leak = words[6],
            .length = argc == 8 ? static_cast<int>(argument(argc, argv, 7)) : 0,
        };
        if (arguments.factory != nullptr && arguments.sites >= 1 && arguments.sites <= most_sites &&
            arguments.steps >= 30 && (arguments.warm || words[5] == "cold") &&
            (words[6] == "none" || words[6] == "own" || words[6] == "shared")) {
            Run run(arguments);
            run.run();
            return run.report();
        }
    }
    std::fprintf(stderr,
                 "usage: %s FAMILY SITES STEPS SEED warm|cold none|own|shared [LENGTH]\n"
                 "SITES is 1 to %d, STEPS is at least 30, and FAMILY is one of:",
                 argv[0], most_sites);
    for (const auto& family : factories) {
        std::fprintf(stderr, " %s", family.first.c_str());
    }
    std::fputc('\n', stderr);
    return 2;
}

}  // namespace families
