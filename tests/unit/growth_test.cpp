#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <functional>
#include <random>

#include "heapscope/analysis/growth/findings.h"
#include "heapscope/analysis/growth/resident_parts.h"
#include "heapscope/analysis/growth/size_classes.h"
#include "heapscope/analysis/growth/teardown.h"
#include "heapscope/analysis/growth/thresholds.h"
#include "tests/unit/growth_cases.h"

namespace heapscope::growth {
namespace {

using Count = std::function<int(int)>;

Series over(int steps) {
    Series series;
    for (int step = 0; step < steps; ++step) {
        series.positions.push_back(step);
    }
    return series;
}

/// Adds a site on a line of its own.
void add(Series& series, const Count& bytes, const Count& blocks) {
    Changes changes;
    for (std::uint32_t step = 0; step < series.positions.size(); ++step) {
        const auto change = [&](const Count& count) {
            const int before = step == 0 ? 0 : count(static_cast<int>(series.positions[step - 1]));
            return static_cast<double>(count(static_cast<int>(series.positions[step])) - before);
        };
        changes.push_back({step, change(bytes), change(blocks)});
    }
    series.tracks.push_back(
        {.changes = combined(changes), .cause = static_cast<std::uint32_t>(series.tracks.size())});
    cases::describe_blocks(series.tracks.back());
}

void add_blocks(Series& series, int size, const Count& blocks) {
    add(
        series, [&](int step) { return size * blocks(step); }, blocks);
}

void add_older(Series& series, int size, const Count& blocks) {
    add_blocks(series, size, blocks);
    series.tracks.back().kind = Track::Kind::unrecorded;
    series.tracks.back().cause.reset();
}

void free_older(Series& series, int size, int blocks, int until) {
    add_older(series, size, [=](int step) { return -blocks * std::min(step, until - 1); });
}

int each_step(int step) {
    return step;
}

int one(int /*step*/) {
    return 1;
}

/// The verdict, and the first site's pattern and bytes a step.
std::string summary(const Series& series) {
    const Findings found = find_growth(series);
    std::string text(verdict_name(found.verdict));
    if (!found.sites.empty()) {
        text += " " + std::string(pattern_name(found.sites[0].pattern)) + " " +
                testing::PrintToString(found.sites[0].bytes_rate);
    }
    return text;
}

std::string summary(int steps, int size, const Count& blocks) {
    Series series = over(steps);
    add_blocks(series, size, blocks);
    return summary(series);
}

TEST(Growth, NamesEachShapeWithItsRate) {
    EXPECT_EQ(summary(5, 4, each_step), "growing linear 4");
    EXPECT_EQ(summary(5, 0, each_step), "growing linear 0");
    EXPECT_EQ(summary(31, 50, [](int step) { return step / 10; }), "growing periodic 5");
    EXPECT_EQ(summary(30, 50, [](int step) { return step / 10 + 1; }), "growing periodic 5");
    EXPECT_EQ(summary(100, 4, [](int step) { return std::max(0, step - 90); }), "growing late 4");
    EXPECT_EQ(summary(100, 8, [](int step) { return static_cast<int>(std::bit_ceil(step + 1U)); }),
              "growing doubling 8");
    EXPECT_EQ(summary(100, 4, [](int step) { return std::min(step, 50); }), "steady warm-up 0");
    EXPECT_EQ(summary(100, 4, [](int step) { return std::min(step, 90); }), "steady warm-up 0");
    EXPECT_EQ(summary(100, 4, [](int step) { return step / 99; }), "steady jump 0");
    EXPECT_EQ(summary(30, 4, [](int step) { return step % 10; }), "steady sawtooth 0");
}

TEST(Growth, SetUpAndStrayJumpsLeaveTheRateAlone) {
    EXPECT_EQ(summary(5, 4, [](int step) { return step == 0 ? 0 : 1000 + step; }),
              "growing linear 4");
    EXPECT_EQ(summary(40, 4, [](int step) { return step + (step > 30 ? 9 : 0); }),
              "growing linear 4");
    EXPECT_EQ(summary(40, 4, [](int step) { return step + (step == 39 ? 1000 : 0); }),
              "growing linear 4");
    EXPECT_EQ(summary(40, 4, [](int step) { return step + (step < 3 ? 1000 : 0); }),
              "growing linear 4");
}

TEST(Growth, JumpsThatKeepComingAreNoStrays) {
    for (const int steps : {30, 50, 70, 200}) {
        Series series = over(steps);
        add(
            series,
            [](int step) { return (step + 9) / 10 * 1'000'000 + 30 * step + step * step % 17; },
            each_step);
        EXPECT_NEAR(find_growth(series).sites.at(0).bytes_rate, 100'030, 2) << steps;
    }
}

TEST(Growth, BlocksInARhythmHaveARateThoughTheirSizesVary) {
    static constexpr std::array totals{0, 1000, 2100, 3000};
    Series series = over(30);
    add(
        series, [](int step) { return totals.at((step + 9) / 10); },
        [](int step) { return (step + 9) / 10; });
    EXPECT_EQ(summary(series), "growing periodic 90");
}

TEST(Growth, ABufferThatIsToppedUpNowAndThenIsWarmingUp) {
    Series series = over(50);
    add(
        series,
        [](int step) {
            return 100'000 + (step < 2 ? 0 : 2100) + (step < 7 ? 0 : 1900) + (step < 28 ? 0 : 2000);
        },
        one);
    EXPECT_EQ(summary(series), "steady warm-up 0");
}

TEST(Growth, AClimbWithSmallFallsIsNotSteady) {
    Series series = over(40);
    add_blocks(series, 100, [](int step) { return step - (step + 2) / 10 * 4; });
    EXPECT_NE(find_growth(series).verdict, Verdict::steady);
}

TEST(Growth, OneLargeFreeLeavesTheRateAlone) {
    for (const int freed_at : {10, 95, 120, 150, 199}) {
        Series series = over(200);
        add(
            series, [=](int step) { return 100 * step + (step < freed_at ? 1'000'000 : 0); },
            [=](int step) { return step + (step < freed_at ? 1 : 0); });
        const Findings found = find_growth(series);
        EXPECT_EQ(found.verdict, Verdict::growing) << freed_at;
        EXPECT_EQ(found.sites.at(0).bytes_rate, 100) << freed_at;
    }
}

TEST(Growth, OnePartialFallIsNoCycleYet) {
    const auto evicting = [](int step) { return step < 160 ? step : step - 60; };
    Series series = over(200);
    add_blocks(series, 100, evicting);
    const Findings found = find_growth(series);
    EXPECT_EQ(found.verdict, Verdict::undecided);
    EXPECT_TRUE(
        summary(static_cast<int>(found.steps_needed), 100, evicting).starts_with("growing"));
    EXPECT_EQ(summary(20, 4, [](int step) { return step % 10; }), "steady sawtooth 0");
}

TEST(Growth, OnlyTheLastFewStepsCanBeATeardown) {
    const auto steps_kept = [](const Count& blocks) {
        Series series = over(30);
        add_blocks(series, 4, blocks);
        return steps_before_teardown(series, threshold::teardown_steps);
    };
    EXPECT_EQ(steps_kept([](int step) { return step < 29 ? step : 0; }), 29U);
    EXPECT_EQ(steps_kept([](int step) { return step < 27 ? 5 + step : 5; }), 27U);
    EXPECT_EQ(steps_kept([](int step) { return step < 29 ? step : 1; }), 29U);
    EXPECT_EQ(steps_kept([](int step) { return step < 28 ? step : 14 * (29 - step); }), 28U);
    EXPECT_EQ(steps_kept([](int step) { return step < 29 ? step / 12 : 0; }), 29U);
    EXPECT_EQ(steps_kept([](int step) { return step < 26 ? step : 0; }), 30U);
    EXPECT_EQ(steps_kept([](int step) { return (step + 1) % 10; }), 30U);
    EXPECT_EQ(steps_kept([](int step) { return step < 29 ? std::min(step, 9) : 0; }), 29U);
}

TEST(Growth, SeesDoublingThoughSnapshotsCatchBothBuffers) {
    const auto capacity = [](int step) {
        const auto now = static_cast<int>(std::bit_ceil(step + 1U));
        return step == now / 2 ? now + step : now;
    };
    EXPECT_EQ(summary(100, 8, capacity), "growing doubling 8");
}

TEST(Growth, SeesAHashTableDoubleThroughPrimes) {
    static constexpr std::array primes{13, 29, 59, 127, 257, 541, 1109};
    Series series = over(600);
    add(
        series, [](int step) { return 8 * *std::ranges::upper_bound(primes, step); }, one);
    EXPECT_EQ(find_growth(series).sites.at(0).pattern, Pattern::doubling);
}

TEST(Growth, WaitsForTheNextDoublingOfABufferFromTheSetUp) {
    const auto verdict = [](int steps, int reserved, int pace, int used) {
        const auto capacity = [=](int step) {
            const auto factor = std::bit_ceil((used + pace * step + reserved - 1U) / reserved);
            return factor > 1 ? reserved * static_cast<int>(factor) : 0;
        };
        Series series = over(steps);
        add(series, capacity, [&](int step) { return capacity(step) != 0 ? 1 : 0; });
        return find_growth(series).verdict;
    };
    EXPECT_EQ(verdict(44, 10, 1, 0), Verdict::growing);
    EXPECT_EQ(verdict(50, 1000, 300, 1000), Verdict::undecided);
}

TEST(Growth, SaysHowManyStepsItNeeds) {
    Series few = over(4);
    add_blocks(few, 4, each_step);
    EXPECT_EQ(find_growth(few).verdict, Verdict::undecided);
    EXPECT_EQ(find_growth(few).steps_needed, 5U);

    Series two_periods = over(25);
    add_blocks(two_periods, 4, [](int step) { return step / 10; });
    EXPECT_EQ(find_growth(two_periods).verdict, Verdict::undecided);
    EXPECT_EQ(find_growth(two_periods).steps_needed, 31U);
}

TEST(Growth, AFallExplainsOneRiseOnly) {
    Series series = over(20);
    add_blocks(series, 64, each_step);
    add_blocks(series, 64, [](int step) { return 100 - step; });
    EXPECT_EQ(summary(series), "steady transfer 64");
    EXPECT_EQ(find_growth(series).sites[0].source, 1U);
    add_blocks(series, 64, each_step);
    EXPECT_EQ(summary(series), "growing linear 64");
    EXPECT_TRUE(find_growth(series).sites[0].contested);
}

TEST(Growth, OneSiteMayTakeOverFromMany) {
    Series series = over(20);
    add_blocks(series, 64, each_step);
    for (int last = 0; last < 20; ++last) {
        add_blocks(series, 64, [&](int step) { return step <= last ? 1 : 0; });
    }
    EXPECT_EQ(summary(series), "steady transfer 64");
}

TEST(Growth, SlotsRefilledAtRandomAreSteadyAndHideNoCreep) {
    for (const bool first_fill_is_recorded : {true, false}) {
        std::mt19937 random(1);
        Series series = over(100);
        std::array<int, 200> owners{};
        std::vector<std::array<int, 200>> history;
        for (std::uint32_t step = 0; step < 100; ++step) {
            history.push_back(owners);
            for (int turn = 0; turn < 5; ++turn) {
                int& owner = owners[random() % owners.size()];
                owner = 1 + static_cast<int>(random() % 4);
            }
        }
        for (int site = 0; site <= 4; ++site) {
            const auto held = [&](int step) {
                return static_cast<int>(std::ranges::count(history[step], site));
            };
            if (site > 0 || first_fill_is_recorded) {
                add_blocks(series, 64, held);
            } else {
                add_older(series, 64, [&](int step) { return held(step) - held(0); });
            }
        }
        EXPECT_EQ(find_growth(series).verdict, Verdict::steady);
        add_blocks(series, 4, each_step);
        EXPECT_EQ(summary(series), "growing linear 4");
    }
}

TEST(Growth, FallsThatAPoolHasUsedHideNoCreepOnTheirLine) {
    Series series = over(30);
    add_blocks(series, 64, each_step);
    add_blocks(series, 64, [](int step) { return 2 * step; });
    add_blocks(series, 64, [](int step) { return 100 - 3 * step; });
    add_blocks(series, 128, each_step);
    series.tracks[2].cause = series.tracks[3].cause = series.tracks[0].cause;
    EXPECT_EQ(find_growth(series).verdict, Verdict::growing);
}

TEST(Growth, ReplacementNeedsTheSameSizeAndRateToTheEnd) {
    const auto with_frees = [](int size, int blocks, int until) {
        Series series = over(40);
        add_blocks(series, 64, each_step);
        free_older(series, size, blocks, until);
        return summary(series);
    };
    EXPECT_EQ(with_frees(64, 1, 40), "steady replacement 64");
    EXPECT_EQ(with_frees(32, 2, 40), "growing linear 64");
    EXPECT_EQ(with_frees(64, 2, 40), "growing linear 64");
    EXPECT_EQ(with_frees(64, 1, 36), "growing linear 64");
}

TEST(Growth, SitesMayShareTheOlderBlocksOfOneSize) {
    Series series = over(10);
    add_blocks(series, 64, each_step);
    add_blocks(series, 64, each_step);
    free_older(series, 64, 2, 10);
    EXPECT_EQ(summary(series), "steady replacement 64");
}

TEST(Growth, ALineGrowsThoughNoneOfItsStacksDoes) {
    Series series = over(12);
    for (int first = 0; first < 12; ++first) {
        add_blocks(series, 16, [&](int step) { return step >= first ? 1 : 0; });
    }
    EXPECT_EQ(find_growth(series).verdict, Verdict::steady);
    for (Track& track : series.tracks) {
        track.cause = 0;
    }
    EXPECT_EQ(summary(series), "growing linear 16");
}

TEST(Growth, UnevenSamplesGiveTheRatePerUnitOfTime) {
    Series series{.positions = {0, 10, 20, 30, 50, 90, 170, 330, 490, 650}, .over_time = true};
    add(
        series, [](int time) { return 3 * time; }, one);
    add(
        series, [](int time) { return 1000 * std::min(time, 170); }, one);
    const Findings found = find_growth(series);
    ASSERT_EQ(found.sites.size(), 2U);
    EXPECT_TRUE(is_growing(found.sites[0].pattern));
    EXPECT_EQ(found.sites[0].bytes_rate, 3);
    EXPECT_EQ(found.sites[1].pattern, Pattern::warm_up);
}

TEST(Growth, SeesDoublingInAFewPeakSnapshots) {
    Series series{.positions = {0, 17, 112, 121, 218, 259}, .over_time = true, .epilogue = 26};
    const std::map<int, int> sizes{{0, 4}, {17, 24}, {112, 64}, {121, 64}, {218, 192}, {259, 128}};
    add(
        series, [&](int time) { return 1024 * sizes.at(time); }, one);
    EXPECT_EQ(find_growth(series).sites.at(0).pattern, Pattern::doubling);
}

TEST(Growth, AnySeriesGivesFiniteRatesAndAReachableStepCount) {
    std::mt19937 random(1);
    for (int run = 0; run < 3000; ++run) {
        const auto below = [&](int bound) { return static_cast<int>(random() % bound); };
        Series series{.positions = {0},
                      .over_time = run % 2 == 1,
                      .epilogue = static_cast<double>(run % 2 * below(3))};
        for (int steps = 4 + below(30), widest = 1 + run % 2 * below(50); steps > 0; --steps) {
            series.positions.push_back(series.positions.back() + 1 + below(widest));
        }
        for (int site = 0; site < 4; ++site) {
            std::vector<int> counts(static_cast<std::size_t>(series.positions.back()) + 1);
            const int falls = below(3);
            for (std::size_t i = 1; i < counts.size(); ++i) {
                counts[i] = std::max(0, counts[i - 1] + below(2 + falls) - falls / 2);
            }
            add_blocks(series, 8 * below(3), [&](int at) { return counts[at]; });
            series.tracks.back().cause = below(2);
        }
        const Findings found = find_growth(series);
        ASSERT_EQ(found.verdict == Verdict::undecided,
                  found.steps_needed > series.positions.size());
        for (const Finding& site : found.sites) {
            ASSERT_TRUE(std::isfinite(site.bytes_rate) && site.bytes_rate >= 0) << run;
            ASSERT_TRUE(std::isfinite(site.blocks_rate) && site.blocks_rate >= 0) << run;
        }
    }
}

TEST(Growth, FreesThatBalanceOneRiseHideNoCreepOfOtherSizes) {
    Series series = over(60);
    add_blocks(series, 64, each_step);
    free_older(series, 64, 1, 60);
    const auto temporaries = [](int step) { return step * step * step % 7 % 3; };
    add(
        series, [&](int step) { return 1000 * temporaries(step) + 8 * step; },
        [&](int step) { return temporaries(step) + step; });
    add_blocks(series, 128, [](int step) { return step * step % 101; });
    EXPECT_EQ(find_growth(series).verdict, Verdict::growing);
}

TEST(Growth, AMappedBlocksSizeClassCoversItsRequestAtAnyPageSize) {
    for (const int page : {4 << 10, 16 << 10, 64 << 10}) {
        for (int request = 128 << 10; request < 1 << 20; request += 1024) {
            const int usable = (request + 16 + page - 1) / page * page - 16;
            ASSERT_LE(smallest_request(usable), request) << page;
        }
    }
}

// With fused multiply-add, this rate would be off in its last digit.
TEST(Growth, RatesAreRoundedAlikeOnEveryMachine) {
    profile::Profile profile;
    Measurements measurements;
    for (const int position : {0, 2, 3}) {
        measurements.push_back({profile.states.size(), static_cast<double>(position)});
        profile.states.push_back({.inherited_bytes = 3000 * position});
    }
    const auto bytes_of = [](const profile::State& state) { return state.inherited_bytes; };
    EXPECT_EQ(fitted_rate(profile, measurements, bytes_of), 3000);
}

/// `misses` is in percent.
void expect_at_most(const cases::Score& score, std::size_t misses) {
    const std::string culprits = testing::PrintToString(score.culprits);
    EXPECT_LT(100 * score.false_alarms, score.steady_runs) << culprits;
    EXPECT_LT(100 * score.undecided, 5 * score.steady_runs) << culprits;
    EXPECT_LT(100 * score.misses, misses * score.growing_runs) << culprits;
    EXPECT_EQ(score.wrong_rates, 0U) << culprits;
}

TEST(Growth, GeneratedRunsAreJudgedRightly) {
    // Beside noisy sites, a short run does not tell three or four rises from luck.
    expect_at_most(cases::score_runs(7, 600, 5, 29), 10);
    expect_at_most(cases::score_runs(7, 1600, 30, 200), 2);
    expect_at_most(cases::score_runs(7, 20, 200, 10'000), 1);
}

}  // namespace
}  // namespace heapscope::growth
