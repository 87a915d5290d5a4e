#include "tests/unit/growth_cases.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numbers>
#include <string_view>
#include <vector>

#include "heapscope/analysis/growth/findings.h"
#include "heapscope/analysis/growth/teardown.h"
#include "heapscope/analysis/growth/thresholds.h"

namespace heapscope::growth::cases {
namespace {

using Int = std::int64_t;

struct Level {
    Int bytes = 0;
    Int blocks = 0;
};

Level blocks_of(Int size, Int count) {
    return {size * count, count};
}

Int capacity_for(Int count) {
    return static_cast<Int>(std::bit_ceil(static_cast<std::uint64_t>(count)));
}

/// A run under construction, and the source of its random choices.
class Run {
public:
    Run(std::uint64_t seed, std::size_t fewest_steps, std::size_t most_steps) : state_(seed) {
        steps = scale(static_cast<Int>(fewest_steps), static_cast<Int>(most_steps));
        starts_empty_ = pick(0, 4) == 0 && steps > 5;
        for (Int step = 0; step < steps; ++step) {
            series.positions.push_back(static_cast<double>(step));
        }
    }

    /// SplitMix64, because the standard distributions differ between libraries.
    Int pick(Int low, Int high) {
        std::uint64_t bits = state_ += 0x9e3779b97f4a7c15;
        bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
        bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
        return low +
               static_cast<Int>((bits ^ (bits >> 31)) % static_cast<std::uint64_t>(high - low + 1));
    }

    /// Evenly on a log scale.
    Int scale(Int low, Int high) {
        const double share = static_cast<double>(pick(0, 999'999)) / 1e6;
        const auto from = static_cast<double>(low);
        return static_cast<Int>(from * std::pow(static_cast<double>(high + 1) / from, share));
    }

    Int size() { return scale(16, 1 << 20); }
    /// A cycle shows three periods.
    Int period() { return scale(2, (steps - 2) / 3); }
    /// A warm-up ends by half-way.
    Int warm_up() { return pick(1, steps / 2); }

    template <typename LevelAt>
    void add(LevelAt level_at, bool on_last_line = false) {
        Track track{.cause = on_last_line ? series.tracks.back().cause
                                          : static_cast<std::uint32_t>(series.tracks.size())};
        Level before;
        for (Int step = starts_empty_ ? 1 : 0; step < steps; ++step) {
            const Level now = level_at(step);
            if (now.bytes != before.bytes || now.blocks != before.blocks) {
                track.changes.push_back({static_cast<std::uint32_t>(step),
                                         static_cast<double>(now.bytes - before.bytes),
                                         static_cast<double>(now.blocks - before.blocks)});
            }
            before = now;
        }
        describe_blocks(track);
        series.tracks.push_back(std::move(track));
    }

    /// A size that no other site of the run replaces.
    Int older_size() { return next_older_size_ += 8 * pick(1, 9); }

    void free_older(Int size, Int blocks) {
        add([=](Int step) { return blocks_of(size, -blocks * step); });
        series.tracks.back().kind = Track::Kind::unrecorded;
        series.tracks.back().cause.reset();
    }

    /// Adds a step after the program's clean-up.
    void free_everything() {
        series.positions.push_back(static_cast<double>(steps));
        for (Track& track : series.tracks) {
            if (track.kind != Track::Kind::own) {
                continue;
            }
            Change last{.step = static_cast<std::uint32_t>(steps)};
            for (const Change& change : track.changes) {
                last = {last.step, last.bytes - change.bytes, last.blocks - change.blocks};
            }
            track.changes.push_back(last);
            track.changes = combined(std::move(track.changes));
        }
    }

    void expect_rate(Int bytes, Int each = 1) {
        rate = static_cast<double>(bytes) / static_cast<double>(each);
    }

    Int steps = 0;
    Series series;
    std::optional<double> rate;

private:
    std::uint64_t state_;
    bool starts_empty_ = false;
    Int next_older_size_ = 256;
};

struct Kind {
    std::string_view name;
    Int fewest_steps;
    void (*add)(Run&);
};

void add_creep(Run& run, Int size) {
    run.add([&](Int step) { return blocks_of(size, step + 1); });
    run.expect_rate(size);
}

constexpr std::array steady_kinds{
    Kind{"warm-up", 5,
         [](Run& run) {
             run.add([size = run.size(), end = run.warm_up()](Int step) {
                 return blocks_of(size, std::min(step, end));
             });
         }},
    Kind{"uneven warm-up", 5,
         [](Run& run) {
             run.add([&, end = run.warm_up(), odds = run.scale(1, 20),
                      level = Level{}](Int step) mutable {
                 const bool adds = step <= end && run.pick(1, odds) == 1;
                 return level = adds ? Level{level.bytes + run.size(), level.blocks + 1} : level;
             });
         }},
    Kind{"cache", 5,
         [](Run& run) {
             run.add([&, size = run.size(), end = run.warm_up(), keys = run.scale(2, run.steps),
                      held = Int{0}](Int step) mutable {
                 held += step <= end && run.pick(1, keys) > held ? 1 : 0;
                 return blocks_of(size, held);
             });
         }},
    Kind{"doubling warm-up", 12,
         [](Run& run) {
             run.add([end = run.warm_up() - 1, pace = run.scale(1, 100)](Int step) {
                 return Level{8 * capacity_for(pace * (std::min(step, end) + 1)), 1};
             });
         }},
    Kind{"warm-up and a late buffer", 20,
         [](Run& run) {
             run.add([size = run.size(), end = run.warm_up(), buffer = run.size(),
                      last = run.steps - 1](Int step) {
                 return Level{size * std::min(step, end) + (step == last ? buffer : 0),
                              std::min(step, end) + (step == last ? 1 : 0)};
             });
         }},
    Kind{"jump", 5,
         [](Run& run) {
             run.add([size = run.size(), base = run.pick(0, 3), at = run.pick(1, run.steps - 1)](
                         Int step) { return blocks_of(size, base + (step >= at ? 1 : 0)); });
         }},
    Kind{"last buffer", 5,
         [](Run& run) {
             run.add([size = run.size(), last = run.steps - 1](Int step) {
                 return blocks_of(size, step == last ? 1 : 0);
             });
         }},
    Kind{"sawtooth", 8,
         [](Run& run) {
             run.add([size = run.size(), period = run.period(), phase = run.pick(0, 9999)](
                         Int step) { return blocks_of(size, (step + phase) % period); });
         }},
    Kind{"uneven sawtooth", 8,
         [](Run& run) {
             run.add(
                 [&, size = run.size(), period = run.period(), level = Level{}](Int step) mutable {
                     return level = step % period == 0
                                        ? Level{}
                                        : Level{level.bytes + run.pick(1, size), level.blocks + 1};
                 });
         }},
    Kind{"noise in size", 5,
         [](Run& run) {
             run.add([&, base = run.size(), size = run.scale(256, 1 << 24)](Int) {
                 return Level{base + run.pick(0, size), 1};
             });
         }},
    Kind{"noise in count", 5,
         [](Run& run) {
             run.add([&, size = run.size(), most = run.scale(3, 1000)](Int) {
                 return blocks_of(size, run.pick(0, most));
             });
         }},
    Kind{"rare buffer", 5,
         [](Run& run) {
             run.add([&, size = run.size(), odds = run.scale(2, 50)](Int) {
                 return run.pick(1, odds) == 1 ? Level{run.pick(1, size), 1} : Level{};
             });
         }},
    Kind{"buffer resized now and then", 20,
         [](Run& run) {
             run.add([&, size = run.size() + 256, odds = run.scale(2, run.steps / 10),
                      bytes = Int{1}](Int step) mutable {
                 return Level{
                     bytes = step == 0 || run.pick(1, odds) == 1 ? run.pick(1, size) : bytes, 1};
             });
         }},
    Kind{"buffer that follows the largest demand", 20,
         [](Run& run) {
             run.add([&, usual = run.size() + 1000, room = Int{0}](Int) mutable {
                 const Int demand = usual + run.pick(0, usual / 20) + run.pick(0, usual / 20);
                 return Level{room = std::max(room, demand), 1};
             });
         }},
    Kind{"batches of random length", 40,
         [](Run& run) {
             run.add([&, size = run.size(), longest = run.period(), held = Int{0},
                      batch = Int{0}](Int) mutable {
                 if (held++ >= batch) {
                     held = 0;
                     batch = run.pick(longest / 3, longest - 1);
                 }
                 return blocks_of(size, held);
             });
         }},
    Kind{"wave", 20,
         [](Run& run) {
             const double turn = 2 * std::numbers::pi / static_cast<double>(run.period());
             run.add([&, size = run.size(), phase = run.pick(0, 9999),
                      noise = run.scale(1, 1000)](Int step) {
                 const double wave = 1.1 + std::sin(turn * static_cast<double>(step + phase));
                 return Level{
                     static_cast<Int>(wave * static_cast<double>(size)) + run.pick(0, noise), 1};
             });
         }},
    Kind{"queue", 20,
         [](Run& run) {
             const Int most =
                 run.scale(2, static_cast<Int>(std::sqrt(static_cast<double>(run.steps))));
             run.add([&, size = run.size(), held = run.pick(0, most)](Int) mutable {
                 return blocks_of(size, held = std::clamp<Int>(held + run.pick(-1, 1), 0, most));
             });
         }},
    Kind{"noisy warm-up", 20,
         [](Run& run) {
             const Int size = run.size();
             run.add([&, end = run.warm_up(), noise = run.scale(4, 50 * size)](Int step) {
                 return Level{size * std::min(step, end) + run.pick(0, noise), 1};
             });
         }},
    Kind{"noisy jump", 20,
         [](Run& run) {
             run.add([&, size = run.size(), noise = run.size(),
                      at = run.pick(1, run.steps - 1)](Int step) {
                 return Level{(step >= at ? size : 0) + run.pick(0, noise), 1};
             });
         }},
    Kind{"transfer", 5,
         [](Run& run) {
             const Int size = run.size() + 256;
             const Int period = run.steps < 8 || run.pick(0, 1) == 0 ? 1 : run.period();
             run.add([&](Int step) { return blocks_of(size, step / period); });
             run.add([&](Int step) { return blocks_of(size, run.steps - step / period); });
         }},
    Kind{"pool that changes hands", 5,
         [](Run& run) {
             const Int sites = run.pick(3, 6);
             std::vector<Int> owners(run.scale(4, 1000));
             std::vector<Int> held(sites);
             held[0] = static_cast<Int>(owners.size());
             std::vector<std::vector<Int>> held_by_step;
             for (Int step = 0; step < run.steps; ++step) {
                 held_by_step.push_back(held);
                 Int& owner = owners[run.pick(0, static_cast<Int>(owners.size()) - 1)];
                 --held[owner];
                 ++held[owner = run.pick(1, sites - 1)];
             }
             for (Int site = 0, size = run.size() + 256; site < sites; ++site) {
                 run.add([&](Int step) { return blocks_of(size, held_by_step[step][site]); });
             }
         }},
    Kind{"replacement", 5,
         [](Run& run) {
             const Int size = run.older_size();
             const Int pace = run.scale(1, 20);
             run.add([&](Int step) { return blocks_of(size, pace * step); });
             run.free_older(size, pace);
         }},
};

constexpr std::array growing_kinds{
    Kind{"creep", 5, [](Run& run) { add_creep(run, run.scale(1, 64)); }},
    Kind{"uneven creep", 5,
         [](Run& run) {
             run.add([&, bytes = Int{0}](Int step) mutable {
                 return Level{bytes += run.pick(1, 40), step + 1};
             });
         }},
    Kind{"realloc", 5,
         [](Run& run) {
             const Int size = run.scale(1, 64);
             run.add([&, base = run.size()](Int step) { return Level{base + size * step, 1}; });
             run.expect_rate(size);
         }},
    Kind{"doubling", 5,
         [](Run& run) {
             run.add([pace = run.steps < 12 ? 1 : run.scale(1, 100)](Int step) {
                 return Level{8 * capacity_for(pace * (step + 1)), 1};
             });
         }},
    Kind{"every Nth", 8,
         [](Run& run) {
             const Int size = run.scale(1, 200);
             const Int period = run.period();
             run.add([&, phase = run.pick(0, period - 1)](Int step) {
                 return blocks_of(size, (step + phase) / period);
             });
             run.expect_rate(size, period);
         }},
    Kind{"random steps", 40,
         [](Run& run) {
             run.add([&, size = run.scale(1, 200), odds = run.scale(2, run.steps / 20),
                      held = Int{0}](Int) mutable {
                 return blocks_of(size, held += run.pick(1, odds) == 1 ? 1 : 0);
             });
         }},
    Kind{"zero-byte blocks", 5, [](Run& run) { add_creep(run, 0); }},
    Kind{"late", 8,
         [](Run& run) {
             const Int size = run.scale(1, 64);
             run.add([&, from = run.pick(1, run.steps - 4)](Int step) {
                 return blocks_of(size, std::max<Int>(0, step - from));
             });
             run.expect_rate(size);
         }},
    Kind{
        "creep after a warm-up", 8,
        [](Run& run) {
            const Int size = run.scale(1, 64);
            run.add([&, large = run.size(), end = run.warm_up()](Int step) {
                return Level{large * std::min(step, end) + size * step, std::min(step, end) + step};
            });
            run.expect_rate(size);
        }},
    Kind{"creep with checkpoints", 20,
         [](Run& run) {
             run.add([&, large = run.size() + 1000, period = run.period(),
                      bytes = Int{0}](Int step) mutable {
                 return Level{bytes += step % period == 0 ? large : run.pick(1, 40), step + 1};
             });
         }},
    Kind{"creep with one large free", 20,
         [](Run& run) {
             const Int size = run.scale(1, 64);
             run.add([&, large = run.size() + size, until = run.pick(1, run.steps - 1)](Int step) {
                 return Level{(step < until ? large : 0) + size * step,
                              (step < until ? 1 : 0) + step};
             });
             run.expect_rate(size);
         }},
    Kind{"creep under a sawtooth", 20,
         [](Run& run) {
             const Int size = run.scale(1, 64);
             run.add([&, large = run.size(), period = run.period()](Int step) {
                 return Level{large * (step % period) + size * step, step % period + step};
             });
             run.expect_rate(size);
         }},
    Kind{"creep at a noisy site", 20,
         [](Run& run) {
             run.add([&, size = run.scale(1, 64), most = run.scale(1, run.steps / 8),
                      large = run.size()](Int step) {
                 const Int held = run.pick(0, most);
                 return Level{held * large + size * step, held + step};
             });
         }},
    Kind{"creep through many stacks", 5,
         [](Run& run) {
             const Int size = run.scale(1, 64);
             const Int stacks = run.scale(std::min<Int>(run.steps, 30), 60);
             std::vector<Int> chosen(run.steps);
             std::ranges::generate(chosen, [&] { return run.pick(0, stacks - 1); });
             for (Int stack = 0; stack < stacks; ++stack) {
                 run.add(
                     [&, held = Int{0}](Int step) mutable {
                         return blocks_of(size, held += chosen[step] == stack ? 1 : 0);
                     },
                     stack > 0);
             }
         }},
    Kind{"buffer that changes hands", 12,
         [](Run& run) {
             std::vector<Int> holder(run.steps);
             std::ranges::generate(holder, [&] { return run.pick(0, 1); });
             const Int base = run.size();
             for (const Int site : {0, 1}) {
                 run.add([&](Int step) {
                     return blocks_of(base + 8 * step, holder[step] == site ? 1 : 0);
                 });
             }
             run.expect_rate(8);
         }},
    Kind{"frees of another size", 5,
         [](Run& run) {
             add_creep(run, 64);
             run.free_older(32, run.pick(1, 2));
         }},
    Kind{"frees at another rate", 5,
         [](Run& run) {
             run.add([](Int step) { return blocks_of(64, 2 * step); });
             run.free_older(64, run.pick(0, 1) == 0 ? 1 : 3);
             run.expect_rate(128);
         }},
};

/// Adds sites of a kind that fits the run's length, and notes the kind of each.
void add_any(Run& run, std::span<const Kind> kinds, std::vector<std::string_view>& names) {
    const Kind* kind = nullptr;
    while (kind == nullptr || kind->fewest_steps > run.steps) {
        kind = &kinds[run.pick(0, static_cast<Int>(kinds.size()) - 1)];
    }
    kind->add(run);
    names.resize(run.series.tracks.size(), kind->name);
}

void score_run(Run run, bool grows, Score& score) {
    std::vector<std::string_view> names{"mesh"};
    run.add([](Int) { return Level{500 << 20, 1}; });
    for (Int count = run.pick(10, 50); count > 0; --count) {
        add_any(run, steady_kinds, names);
    }
    const std::size_t innocent = names.size();
    if (grows) {
        add_any(run, growing_kinds, names);
    }
    if (run.pick(0, 4) == 0) {
        run.free_everything();
    }
    run.series.keep_first(steps_before_teardown(run.series, threshold::teardown_steps));
    const Findings found = find_growth(run.series);
    const auto blame = [&](std::size_t& count, std::string_view fault, std::size_t track) {
        ++count;
        ++score.culprits[std::string(fault) + ": " + std::string(names[track])];
    };
    ++(grows ? score.growing_runs : score.steady_runs);
    if (!grows) {
        if (found.verdict != Verdict::steady) {
            const bool alarm = found.verdict == Verdict::growing;
            blame(alarm ? score.false_alarms : score.undecided, alarm ? "false alarm" : "undecided",
                  found.sites[0].tracks[0]);
        }
    } else if (found.verdict != Verdict::growing) {
        blame(score.misses, "missed", innocent);
    } else if (found.sites[0].tracks[0] < innocent) {
        blame(score.misses, "wrongly first", found.sites[0].tracks[0]);
    } else if (run.rate && std::abs(found.sites[0].bytes_rate - *run.rate) > 1e-9) {
        blame(score.wrong_rates, "wrong rate", innocent);
    }
}

}  // namespace

void describe_blocks(Track& track) {
    std::vector<double> sizes;
    Change level;
    for (const Change& change : track.changes) {
        level = {0, level.bytes + change.bytes, level.blocks + change.blocks};
        // With as many blocks as before, one has been replaced.
        track.freeing_steps += change.blocks <= 0 ? 1 : 0;
        sizes.push_back(change.blocks != 0 ? change.bytes / change.blocks
                                           : level.bytes / level.blocks);
    }
    if (!sizes.empty()) {
        track.smallest = std::ranges::min(sizes);
        track.largest = std::ranges::max(sizes);
    }
}

Score score_runs(std::uint64_t seed, std::size_t runs, std::size_t fewest_steps,
                 std::size_t most_steps) {
    Score score;
    for (std::size_t i = 0; i < runs; ++i) {
        score_run(Run((seed << 32) + i, fewest_steps, most_steps), i % 2 == 1, score);
    }
    return score;
}

}  // namespace heapscope::growth::cases
