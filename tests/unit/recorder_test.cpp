#include "heapscope/recorder/recorder.h"

#include <gtest/gtest.h>

#include <random>
#include <set>

#include "heapscope/profile/error.h"
#include "tests/unit/fake_host.h"
#include "tests/unit/heaps.h"

namespace heapscope::recorder {
namespace {

using host::world;

/// A block that was freed in a later epoch than that of its birth.
struct Death {
    std::uint64_t address;
    std::uint32_t born;
    std::uint64_t bytes;
    std::int64_t wall_us;
};

/// A random program, which keeps its own books beside the recorder's.
class RandomRun {
public:
    RandomRun(unsigned seed, std::initializer_list<std::string_view> arguments) : random_(seed) {
        world = {};
        TextBuffer cause;
        for (const std::string_view argument : arguments) {
            EXPECT_EQ(protocol::parse_option(options_, argument, cause),
                      protocol::ParseResult::accepted);
        }
        program_.arguments.push_back("program");
        program_.first_argument = reinterpret_cast<std::uintptr_t>(arguments_.data());
        recorder.emplace(options_, program_);
        EXPECT_TRUE(recorder->open(cause));
        recorder->begin();
    }

    /// One step in `request_every` takes a requested snapshot.
    void run(int steps, unsigned request_every) {
        for (; steps > 0; --steps) {
            world.now_us += 1000;
            recorder->tick(false);
            blocks_.empty() || random_() % 2 == 0 ? allocate() : free();
            if (random_() % request_every == 0) {
                recorder->request_snapshot("step");
                requested.push_back(heap);
            } else if (random_() % 4 == 0) {
                recorder->checkpoint();
            }
        }
    }

    void set_title(const std::string& title) {
        std::ranges::copy(title + '\0', arguments_.begin());
    }

    static const std::string& profile_file() { return world.files.at("heapscope.100.hsp"); }
    static const std::string& massif_file() { return world.files.at("heapscope.out.100"); }

    std::optional<Recorder> recorder;
    Heap heap;
    Heap peak;
    std::vector<Heap> requested;
    std::vector<Death> deaths;

private:
    void allocate() {
        const std::uint64_t address = 1 + random_() % 20;
        StackBuilder builder(recorder->frames(), options_);
        builder.add(recorder->frames().at(address));
        builder.add(recorder->frames().at(100 + random_() % 3));
        const SiteId site = recorder->site_of(builder, 1 + random_() % 2);
        blocks_.emplace_back(
            address,
            recorder->heap_block(site, recorder->accounts().stamp_for(site), 1 + random_() % 1000));
        recorder->allocated(blocks_.back().second);
        account(address, static_cast<std::int64_t>(blocks_.back().second.bytes));
    }

    void free() {
        std::swap(blocks_[random_() % blocks_.size()], blocks_.back());
        const auto& [address, block] = blocks_.back();
        recorder->freed(block, false);
        if (index_of(block.stamp) != recorder->accounts().ledger.basis.epoch) {
            deaths.push_back({address, index_of(block.stamp), block.bytes,
                              static_cast<std::int64_t>(world.now_us)});
        }
        account(address, -static_cast<std::int64_t>(block.bytes));
        blocks_.pop_back();
    }

    void account(std::uint64_t address, std::int64_t bytes) {
        if ((heap[address] += bytes) == 0) {
            heap.erase(address);
        }
        if ((total_ += bytes) > peak_total_) {
            peak_total_ = total_;
            peak = heap;
        }
    }

    std::mt19937 random_;
    protocol::Options options_;
    Program program_;
    std::array<char, ProcessTitle::max_bytes> arguments_{"program"};
    std::vector<std::pair<std::uint64_t, Block>> blocks_;
    std::int64_t total_ = 0;
    std::int64_t peak_total_ = 0;
};

TEST(Recorder, ProfileHoldsTheRequestedSnapshotsThePeakAndTheEnd) {
    for (unsigned seed = 0; seed < 10; ++seed) {
        RandomRun run(seed, {"--time-unit=B",
                             seed % 2 == 0 ? "--max-profile-size=64M" : "--max-profile-size=8K"});
        run.run(3000, 50);
        run.recorder->finish(format::EndReason::exit);
        const profile::Profile file = parse(RandomRun::profile_file());
        EXPECT_TRUE(file.complete);
        EXPECT_EQ(requested_heaps(file), run.requested) << seed;
        EXPECT_EQ(heap_at(file, file.peak), run.peak) << seed;
        EXPECT_EQ(heap_at(file, file.states.size() - 1), run.heap) << seed;
    }
}

TEST(Recorder, MassifTreesSurviveTheCompactionOfTheirLog) {
    RandomRun run(1, {"--threshold=0", "--disable-auto-snapshots=yes"});
    run.run(100'000, 2000);
    run.recorder->finish(format::EndReason::exit);
    const profile::Profile file = parse(RandomRun::massif_file());
    ASSERT_EQ(file.snapshots.size(), run.requested.size());
    for (std::size_t i = 0; i < run.requested.size(); ++i) {
        EXPECT_EQ(heap_at(file, file.snapshots[i]), run.requested[i]) << i;
    }
}

TEST(Recorder, KillAfterAnyWriteLosesNoRequestedSnapshot) {
    RandomRun run(2, {"--max-profile-size=4K", "--snapshot-every=5ms"});
    int while_thinning = 0;
    world.on_change = [&](const std::string& /*path*/, const std::string& content) {
        format::Header header;
        format::decode_header(profile::as_bytes(content), header);
        while_thinning += header.records_begin != format::header_bytes ? 1 : 0;
        std::vector<Heap> found = requested_heaps(parse(content));
        ASSERT_GE(found.size(), run.requested.size());
        found.resize(run.requested.size());
        ASSERT_EQ(found, run.requested);
    };
    run.run(400, 60);
    EXPECT_GT(while_thinning, 10);
}

TEST(Recorder, HistoryStaysWithinItsRoomAndEvenlySpaced) {
    constexpr std::size_t limit = 64 << 10;
    RandomRun run(
        3, {"--max-profile-size=64K", "--snapshot-every=1ms", "--disable-auto-snapshots=yes"});
    std::size_t largest = 0;
    world.on_change = [&](const std::string& /*path*/, const std::string& content) {
        largest = std::max(largest, content.size());
    };
    run.run(50'000, ~0U);
    EXPECT_LE(largest, limit);
    const profile::Profile file = parse(RandomRun::profile_file());
    std::vector<std::int64_t> gaps;
    for (std::size_t i = 1; i < file.snapshots.size(); ++i) {
        gaps.push_back(file.states[file.snapshots[i]].gauges[format::Gauge::wall_us] -
                       file.states[file.snapshots[i - 1]].gauges[format::Gauge::wall_us]);
    }
    ASSERT_GT(gaps.size(), 10U);
    std::sort(gaps.begin(), gaps.end());
    // The peak may split one gap in two.
    EXPECT_LT(gaps.back(), gaps[2] + gaps[2] / 10);
}

/// Blocks and bytes, by the allocating frame's address and the cohort's first and end epochs.
using Ages = std::map<std::array<std::uint64_t, 3>, std::pair<std::uint64_t, std::uint64_t>>;

void add_to(Ages& ages, std::uint64_t address, format::Cohort cohort, std::uint64_t blocks,
            std::uint64_t bytes) {
    auto& sum = ages[{address, cohort.first, cohort.end()}];
    sum = {sum.first + blocks, sum.second + bytes};
}

bool is_part_of(const Ages& part, const Ages& whole) {
    return std::ranges::all_of(part, [&](const auto& entry) {
        const auto found = whole.find(entry.first);
        return found != whole.end() && entry.second.first <= found->second.first &&
               entry.second.second <= found->second.second;
    });
}

Ages ages_in(const profile::Profile& file, std::size_t state) {
    Ages ages;
    file.for_each_free(state, [&]<typename Entry>(const Entry& frees) {
        if constexpr (std::is_same_v<Entry, format::CohortFrees>) {
            const profile::FrameId frame = file.stacks[file.sites[frees.site].stack][0];
            add_to(ages, file.frames[profile::index_of(frame)].address, frees.cohort, frees.blocks,
                   frees.bytes);
        }
    });
    return ages;
}

TEST(Recorder, ThinnedStatesHoldTheDeathOfEveryBlockThatASnapshotSaw) {
    RandomRun run(
        8, {"--max-profile-size=32K", "--snapshot-every=3ms", "--disable-auto-snapshots=yes"});
    // Above any later total, so that no peak falls between a timed snapshot and the next event.
    StackBuilder nowhere(run.recorder->frames(), run.recorder->options());
    nowhere.add(run.recorder->frames().at(99));
    const Block spike = run.recorder->heap_block(run.recorder->site_of(nowhere, 1), {}, 1 << 30);
    run.recorder->allocated(spike);
    run.recorder->freed(spike, false);
    run.run(6000, ~0U);
    world.now_us += 1000;
    run.recorder->finish(format::EndReason::exit);

    const profile::Profile file = parse(RandomRun::profile_file());
    ASSERT_EQ(format::epoch_of(file.states.back().gauges), 2000U);
    ASSERT_LT(file.snapshots.size(), 200U);
    auto death = run.deaths.begin();
    std::uint32_t last_kept_epoch = 0;
    std::size_t seen_deaths = 0;
    for (std::size_t index = 0; index < file.states.size(); ++index) {
        const profile::State& state = file.states[index];
        const std::uint32_t epoch = format::epoch_of(state.gauges);
        // A step's timed snapshot comes before its free, even if it is written as a checkpoint.
        const std::int64_t end_us =
            std::min(state.gauges[format::Gauge::wall_us] + 1, std::int64_t{3000} * (epoch + 1));
        Ages seen;
        Ages all;
        for (; death != run.deaths.end() && death->wall_us < end_us; ++death) {
            const format::Cohort cohort = format::Cohort::of(death->born, epoch);
            add_to(all, death->address, cohort, 1, death->bytes);
            if (death->born <= last_kept_epoch) {
                add_to(seen, death->address, cohort, 1, death->bytes);
                ++seen_deaths;
            }
        }
        // The two differ only for cohorts that reach past the snapshot before.
        const Ages found = ages_in(file, index);
        ASSERT_TRUE(is_part_of(seen, found) && is_part_of(found, all)) << index;
        last_kept_epoch = state.kind == format::StateKind::timed ? epoch : last_kept_epoch;
    }
    EXPECT_EQ(death, run.deaths.end());
    EXPECT_GT(seen_deaths, 300U);
}

TEST(Recorder, FreesOfPreexistingBlocksSurviveThinningAndChangeNoTotal) {
    RandomRun run(9, {"--max-profile-size=32K", "--snapshot-every=3ms"});
    std::map<std::uint64_t, std::uint64_t> freed;
    for (std::uint64_t i = 0; i < 3000; ++i) {
        run.run(1, ~0U);
        const std::uint64_t size = 24 + 16 * (i % 7);
        run.recorder->freed({.site = SiteId::preexisting, .bytes = size}, false);
        ++freed[size];
    }
    // The last free alone calls for a checkpoint.
    run.recorder->checkpoint();
    run.recorder->freed({.site = SiteId::preexisting, .bytes = 4080}, false);
    ++freed[4080];
    run.recorder->checkpoint();

    const profile::Profile file = parse(RandomRun::profile_file());
    ASSERT_LT(file.snapshots.size(), 500U);
    std::map<std::uint64_t, std::uint64_t> found;
    for (std::size_t state = 0; state < file.states.size(); ++state) {
        EXPECT_EQ(file.states[state].gauges[format::Gauge::unrecorded_bytes], 0);
        EXPECT_EQ(file.states[state].gauges[format::Gauge::unrecorded_blocks], 0);
        file.for_each_free(state, [&]<typename Entry>(const Entry& frees) {
            if constexpr (std::is_same_v<Entry, format::PreexistingFrees>) {
                found[frees.usable_size] += frees.blocks;
            }
        });
    }
    EXPECT_EQ(found, freed);
}

TEST(Recorder, AnEventAfterABurstAndAPauseIsTimedIfItIsLargeOrFollowsATick) {
    for (const bool is_large : {true, false}) {
        RandomRun run(1, {"--time-unit=ms"});
        Recorder& recorder = *run.recorder;
        StackBuilder stack(recorder.frames(), recorder.options());
        stack.add(recorder.frames().at(1));
        const SiteId site = recorder.site_of(stack, 1);
        run.run(300, ~0U);
        for (int event = 0; event < 1000; ++event) {
            recorder.allocated(recorder.heap_block(site, {}, 1));
        }
        world.now_us += 100'000;
        if (!is_large) {
            recorder.tick(true);
        }
        recorder.allocated(recorder.heap_block(site, {}, is_large ? 1 << 20 : 1));
        const profile::Profile file = parse(RandomRun::profile_file());
        EXPECT_EQ(file.states[file.snapshots.back()].gauges[format::Gauge::time], 400) << is_large;
    }
}

TEST(Recorder, LastStopSurvivesRepeatedThinning) {
    RandomRun run(9, {"--max-profile-size=4K", "--disable-auto-snapshots=yes"});
    run.run(200, 50);
    run.recorder->set_recording(false);
    run.recorder->request_snapshot("off");
    // Thinning drops this state, which alone shows that recording was on again.
    run.recorder->set_recording(true);
    run.recorder->checkpoint();
    const auto stop_us = static_cast<std::int64_t>(world.now_us += 1000);
    run.recorder->set_recording(false);
    run.recorder->checkpoint();
    const Block unrecorded = run.recorder->heap_block(SiteId::unrecorded, {}, 10);
    for (int step = 0; step < 1000; ++step) {
        world.now_us += 1000;
        run.recorder->allocated(unrecorded);
        run.recorder->checkpoint();
    }
    const profile::Profile file = parse(RandomRun::profile_file());
    EXPECT_LT(file.states.size(), 100U);
    EXPECT_EQ(file.states[file.snapshots.back() + 1].gauges[format::Gauge::wall_us], stop_us);
}

TEST(Recorder, ProcessorTimeIsKeptWhereTheSystemGivesNoSizes) {
    RandomRun run(10, {"--snapshot-every=10ms", "--disable-auto-snapshots=yes"});
    run.run(30, ~0U);
    const profile::Profile file = parse(RandomRun::profile_file());
    std::vector<std::int64_t> times;
    for (const std::size_t state : file.snapshots) {
        EXPECT_FALSE(file.states[state].has_system_sizes);
        times.push_back(file.states[state].gauges[format::Gauge::processor_us]);
    }
    EXPECT_EQ(times, (std::vector<std::int64_t>{10'000, 20'000, 30'000}));
}

TEST(Recorder, DurationSelectsTheLastStateThatIsNoLater) {
    RandomRun run(11, {"--disable-auto-snapshots=yes"});
    for (const char* name : {"a", "b", "5s", "d"}) {
        world.now_us += 30'000'000;
        run.recorder->request_snapshot(name);
    }
    const profile::Profile file = parse(RandomRun::profile_file());
    const auto name_at = [&](std::string_view selector) {
        return std::string(file.text(file.states[profile::select_state(file, selector)].name));
    };
    EXPECT_EQ(profile::select_state(file, "29999ms"), 0U);
    EXPECT_EQ(name_at("30s"), "a");
    EXPECT_EQ(name_at("59.9s"), "a");
    EXPECT_EQ(name_at("1min"), "b");
    EXPECT_EQ(name_at("2h"), "d");
    // An index and a name come first.
    EXPECT_EQ(name_at("1"), "b");
    EXPECT_EQ(name_at("5s"), "5s");
    EXPECT_THROW(name_at("name:30s"), Error);
}

TEST(Recorder, TitleIsWrittenTwiceASecondAmongFrequentSnapshots) {
    RandomRun run(6, {});
    std::set<std::string> written;
    for (int step = 0; step < 200; ++step) {
        run.set_title("step " + std::to_string(step));
        run.recorder->request_snapshot("step");
        run.recorder->tick(false);
        written.insert(parse(RandomRun::profile_file()).process.title);
        world.now_us += 10'000;
    }
    EXPECT_EQ(written, (std::set<std::string>{"step 0", "step 50", "step 100", "step 150"}));
}

TEST(Recorder, LatestTitleSurvivesThinningUntilItIsTakenBack) {
    RandomRun run(7, {"--max-profile-size=4K"});
    for (const char* title : {"first", "second"}) {
        run.set_title(title);
        run.run(1000, ~0U);
        EXPECT_EQ(parse(RandomRun::profile_file()).process.title, title);
    }
    EXPECT_EQ(RandomRun::profile_file().find("first"), std::string::npos);
    run.set_title("program");
    run.recorder->finish(format::EndReason::exit);
    const profile::Profile file = parse(RandomRun::profile_file());
    EXPECT_EQ(file.process.title, "");
    EXPECT_TRUE(file.complete);
}

TEST(Recorder, FullDiskGivesOneWarningAndReadableFiles) {
    for (std::size_t room = 1000; room < 9000; room += 701) {
        RandomRun run(4, {"--max-profile-size=4K"});
        world.largest_file = room;
        run.run(2000, 10);
        run.recorder->finish(format::EndReason::exit);
        EXPECT_EQ(world.printed.find("cannot write"), world.printed.rfind("cannot write"));
        EXPECT_NE(world.printed.find("No space left"), std::string::npos);
        const std::vector<Heap> kept = requested_heaps(parse(RandomRun::profile_file()));
        EXPECT_TRUE(std::equal(kept.begin(), kept.end(), run.requested.begin())) << room;
        EXPECT_FALSE(parse(RandomRun::massif_file()).snapshots.empty());
    }
}

TEST(Recorder, ProcessWithTheSamePidLeavesTheOlderFilesAlone) {
    RandomRun run(5, {});
    run.run(20, 5);
    const std::string before = RandomRun::profile_file();
    run.recorder->become_forked_child();
    run.recorder->finish(format::EndReason::exit);
    EXPECT_EQ(RandomRun::profile_file(), before);
    EXPECT_TRUE(parse(world.files.at("heapscope.100.1.hsp")).complete);
    EXPECT_TRUE(world.files.contains("heapscope.out.100.1"));
}

/// A child of a busy parent, with a checkpoint after each of its first steps.
class ChildRun : public RandomRun {
public:
    explicit ChildRun(std::initializer_list<std::string_view> arguments = {})
        : RandomRun(12, arguments) {
        while (heap.size() < 15) {
            run(10, ~0U);
        }
        world.pid = 101;
        recorder->become_forked_child();
        note_state();
    }

    void live(int steps) {
        for (; steps > 0; --steps) {
            run(1, ~0U);
            recorder->checkpoint();
            note_state();
        }
    }

    static const std::string& profile_file() { return world.files.at("heapscope.101.hsp"); }

    /// Checks the last state of each moment, and returns how many of them have every stack.
    std::size_t check(const std::string& content) const {
        const profile::Profile file = parse(content);
        std::size_t itemized = 0;
        for (std::size_t i = 0; i < file.states.size(); ++i) {
            const profile::State& state = file.states[i];
            const std::int64_t time = state.gauges[format::Gauge::wall_us];
            const auto expected = states_.find(time);
            if (expected != states_.end() &&
                (i + 1 == file.states.size() ||
                 file.states[i + 1].gauges[format::Gauge::wall_us] != time)) {
                EXPECT_EQ(state.inherited_bytes, expected->second.first) << i;
                itemized += heap_at(file, i) == expected->second.second ? 1 : 0;
            }
        }
        return itemized;
    }

private:
    void note_state() {
        const auto time = static_cast<std::int64_t>(states_.size()) * 1000;
        states_[time] = {recorder->accounts().total(Total::inherited_bytes), heap};
    }

    /// The inherited bytes and the whole heap, by wall time.
    std::map<std::int64_t, std::pair<std::int64_t, Heap>> states_;
};

TEST(Recorder, LongLivedChildGetsItsInheritedStacksInEveryState) {
    const std::function<void(ChildRun&)> ways[] = {
        [](ChildRun& run) { run.recorder->request_snapshot("step"); },
        [](ChildRun& run) {
            world.now_us += 2'000'000;
            run.recorder->tick(true);
        },
        [](ChildRun& run) {
            run.recorder->finish(format::EndReason::exec);
            run.recorder->resume();
            run.recorder->request_snapshot("step");
        },
    };
    for (const auto& live_on : ways) {
        ChildRun run;
        run.live(20);
        EXPECT_EQ(run.check(ChildRun::profile_file()), 0U);
        std::set<std::size_t> seen;
        world.on_change = [&](const std::string& path, const std::string& content) {
            if (path.ends_with(".hsp")) {
                seen.insert(run.check(content));
            }
        };
        live_on(run);
        EXPECT_EQ(seen, (std::set<std::size_t>{0, 21}));
        EXPECT_EQ(run.check(ChildRun::profile_file()), 21U);
    }
}

TEST(Recorder, ChildGetsItsInheritedStacksBeforeItsProfileIsThinned) {
    ChildRun run({"--max-profile-size=4K"});
    run.live(300);
    const profile::Profile file = parse(ChildRun::profile_file());
    EXPECT_LT(file.states.size(), 100U);
    EXPECT_GT(run.check(ChildRun::profile_file()), 2U);
    EXPECT_EQ(heap_at(file, file.states.size() - 1), run.heap);
}

TEST(Recorder, ChildKeepsItsSumsIfTheDiskHasNoRoomForTheStacks) {
    ChildRun run;
    run.live(20);
    world.largest_file = ChildRun::profile_file().size() * 3 / 2;
    run.recorder->request_snapshot("step");
    EXPECT_NE(world.printed.find("No space left"), std::string::npos);
    EXPECT_EQ(run.check(ChildRun::profile_file()), 0U);
    EXPECT_EQ(requested_heaps(parse(ChildRun::profile_file())).size(), 1U);
}

}  // namespace
}  // namespace heapscope::recorder
