#include "heapscope/recorder/recorder.h"

#include <gtest/gtest.h>

#include <random>
#include <set>

#include "heapscope/profile/read.h"
#include "heapscope/profile/timeline.h"
#include "tests/unit/fake_host.h"

namespace heapscope::recorder {
namespace {

using host::world;
/// Live bytes by the address of the allocating frame.
using Heap = std::map<std::uint64_t, std::int64_t>;

profile::Profile parse(const std::string& content) {
    return profile::read_source(profile::open_bytes(content), "file");
}

Heap heap_at(const profile::Profile& file, std::size_t state) {
    Heap heap;
    const std::vector<format::Counters> counters = profile::counters_at(file, state);
    for (std::size_t site = 0; site < counters.size(); ++site) {
        if (const std::int64_t bytes = counters[site][format::Counter::live_bytes]) {
            const profile::FrameId frame = file.stacks[file.sites[site].stack][0];
            heap[file.frames[profile::index_of(frame)].address] += bytes;
        }
    }
    return heap;
}

std::vector<Heap> requested_heaps(const profile::Profile& file) {
    std::vector<Heap> heaps;
    for (const std::size_t state : file.snapshots) {
        if (file.states[state].is_requested()) {
            heaps.push_back(heap_at(file, state));
        }
    }
    return heaps;
}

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
        recorder->freed(blocks_.back().second, false);
        account(blocks_.back().first, -static_cast<std::int64_t>(blocks_.back().second.bytes));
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

}  // namespace
}  // namespace heapscope::recorder
