// The ledgers of the threads, their merge and the locks, against a sequential model.
#include <gtest/gtest.h>

#include <barrier>
#include <future>
#include <random>
#include <set>
#include <thread>

#include "tests/unit/fake_host.h"
#include "tests/unit/threaded_process.h"

namespace heapscope::native {
namespace {

using format::Counter;
using format::Gauge;
using recorder::Heap;
using recorder::heap_at;
using Thread = ThreadedProcess::Thread;

std::int64_t final_gauge(const profile::Profile& file, Gauge gauge) {
    return file.states.back().gauges[gauge];
}

/// The books that one thread would keep of all events.
struct Model {
    void count(const LiveBlock& live, std::int64_t sign) {
        const std::int64_t bytes = sign * static_cast<std::int64_t>(live.block.bytes);
        whole += bytes;
        if (live.address == 0) {
            return;
        }
        own += bytes;
        if ((heap[live.address] += bytes) == 0) {
            heap.erase(live.address);
        }
    }

    void end_event() {
        whole_peak = std::max(whole_peak, whole);
        peak = std::max(peak, own);
        if (own > peak - 8 * recorder::margin_bytes_per_thread) {
            high_heaps.insert(heap);
        }
    }

    Heap heap;
    std::int64_t own = 0;
    std::int64_t whole = 0;
    std::int64_t peak = 0;
    std::int64_t whole_peak = 0;
    std::set<Heap> high_heaps;
    std::vector<Heap> requested;
};

/// Random events of `thread_count` threads, in one order that depends on the seed alone. Any thread
/// frees any block, and the heap creeps up in waves.
Model play(ThreadedProcess& process, unsigned seed, std::size_t thread_count,
           std::uint64_t largest_block) {
    std::vector<Thread*> threads(thread_count);
    std::ranges::generate(threads, [&] { return &process.add_thread(); });
    std::mt19937 random(seed);
    Model model;
    std::vector<LiveBlock> blocks;
    std::size_t running = 0;
    for (unsigned step = 0; step < 8000; ++step) {
        // The clock stands still for long enough that events take the fast paths.
        host::world.now_us += step % 2000 == 0 ? 20'000 : 0;
        const std::size_t next = random();
        // Some stretches belong to one thread, which then becomes the owner.
        running = step / 500 % 4 == 3 || random() % 3 != 0 ? running : next;
        Thread& thread = *threads[running % thread_count];
        const std::uint64_t address = random() % 6;
        const std::uint64_t bytes = random() % largest_block;
        const std::uint64_t choice = random() % 100;
        if (blocks.empty() || choice < (step / 100 % 3 == 2 ? 35 : 55)) {
            model.count(blocks.emplace_back(thread.allocate(address, bytes)), 1);
        } else {
            std::swap(blocks[random() % blocks.size()], blocks.back());
            model.count(blocks.back(), -1);
            if (choice >= 95) {
                model.count(blocks.back() = thread.resize(blocks.back(), address, bytes), 1);
            } else {
                thread.free(blocks.back());
                blocks.pop_back();
            }
        }
        model.end_event();
        if (random() % 600 == 0) {
            thread.request_snapshot();
            model.requested.push_back(model.heap);
        }
    }
    return model;
}

/// Uses up the budget for merges, with a heap of a few kilobytes.
void race(std::span<Thread* const> threads) {
    for (std::uint64_t bytes = 1; bytes < 1200; ++bytes) {
        for (Thread* thread : threads) {
            thread->free(thread->allocate(1, bytes));
        }
    }
}

/// All counters and sums of frees of each requested snapshot, without the threads.
using Summary = std::map<std::array<std::uint64_t, 4>, std::int64_t>;

Summary summarise(const profile::Profile& file) {
    Summary sums;
    std::uint64_t epoch = 0;
    const auto address_of = [&](std::size_t site) {
        return file.frames[profile::index_of(file.stacks[file.sites[site].stack][0])].address;
    };
    for (std::size_t state = 0; state < file.states.size(); ++state) {
        file.for_each_free(state, [&]<typename Entry>(const Entry& frees) {
            if constexpr (std::is_same_v<Entry, format::CohortFrees>) {
                sums[{epoch, 1, address_of(frees.site), frees.cohort.first}] += frees.bytes;
            } else if constexpr (std::is_same_v<Entry, format::UnrecordedTally>) {
                sums[{epoch, 2, frees.size, 0}] += frees.freed;
                sums[{epoch, 2, frees.size, 1}] += frees.allocated;
            } else if constexpr (std::is_same_v<Entry, format::CallerFrees>) {
                sums[{epoch, 3, frees.size, 0}] += frees.blocks;
            }
        });
        if (file.states[state].is_requested()) {
            const std::vector<format::Counters> counters = profile::counters_at(file, state);
            for (std::size_t site = 0; site < counters.size(); ++site) {
                for (std::size_t counter = 0; counter < format::Counters::size; ++counter) {
                    sums[{epoch, 4, address_of(site), counter}] += counters[site].values[counter];
                }
            }
            for (const Gauge gauge : {Gauge::time, Gauge::extra_bytes, Gauge::unrecorded_bytes,
                                      Gauge::unrecorded_blocks}) {
                sums[{epoch, 5, index_of(gauge), 0}] = file.states[state].gauges[gauge];
            }
            ++epoch;
        }
    }
    std::erase_if(sums, [](const auto& entry) { return entry.second == 0; });
    return sums;
}

TEST(SharedRecorder, SnapshotsAreThoseOfOneThreadWithTheSameEvents) {
    for (unsigned seed = 0; seed < 4; ++seed) {
        const auto run = [&](std::size_t threads) {
            ThreadedProcess process(seed % 2 == 0 ? Pace::slow : Pace::racing,
                                    {seed < 2 ? "--time-unit=B" : "--time-unit=ms"});
            const Model model = play(process, seed, threads, 200);
            const profile::Profile file = process.finish();
            EXPECT_EQ(recorder::requested_heaps(file), model.requested) << seed;
            EXPECT_EQ(final_gauge(file, Gauge::merges) > 0, threads > 1) << seed;
            return summarise(file);
        };
        EXPECT_EQ(run(5), run(1)) << seed;
    }
}

TEST(SharedRecorder, PeaksAreExactWithinTheBudget) {
    for (unsigned seed = 0; seed < 6; ++seed) {
        ThreadedProcess process(Pace::slow);
        const Model model = play(process, seed, 2 + seed, seed % 2 == 0 ? 100 : 100'000);
        const profile::Profile file = process.finish();
        EXPECT_EQ(file.states[file.peak].bytes(), model.peak) << seed;
        EXPECT_TRUE(model.high_heaps.contains(heap_at(file, file.peak))) << seed;
        EXPECT_EQ(final_gauge(file, Gauge::whole_peak_bytes), model.whole_peak) << seed;
        EXPECT_TRUE(file.peak_is_exact()) << seed;
        EXPECT_EQ(final_gauge(file, Gauge::whole_peak_slack_bytes), 0) << seed;
    }
}

TEST(SharedRecorder, RacingPeaksAreRealStatesWithinTheMargin) {
    int inexact = 0;
    for (unsigned seed = 0; seed < 8; ++seed) {
        ThreadedProcess process(Pace::racing);
        race(std::array{&process.add_thread(), &process.add_thread()});
        const Model model = play(process, seed, 3, seed % 2 == 0 ? 1000 : 30'000);
        const profile::Profile file = process.finish();
        const std::int64_t margin = 5 * recorder::margin_bytes_per_thread;
        const std::int64_t missed = model.peak - file.states[file.peak].bytes();
        const std::int64_t whole_missed =
            model.whole_peak - final_gauge(file, Gauge::whole_peak_bytes);
        const std::int64_t slack = final_gauge(file, Gauge::peak_slack_bytes);
        const std::int64_t whole_slack = final_gauge(file, Gauge::whole_peak_slack_bytes);
        EXPECT_TRUE(0 <= missed && missed <= slack && slack <= margin) << seed << ": " << missed;
        EXPECT_TRUE(0 <= whole_missed && whole_missed <= whole_slack && whole_slack <= margin)
            << seed << ": " << whole_missed;
        EXPECT_TRUE(model.high_heaps.contains(heap_at(file, file.peak))) << seed;
        inexact += missed != 0 ? 1 : 0;
    }
    EXPECT_GT(inexact, 0) << "the test never reached the margin";
}

TEST(SharedRecorder, HighPointsAddUpOnlyIfTheThreadsMet) {
    for (const bool meet : {true, false}) {
        ThreadedProcess process(Pace::racing, {"--disable-auto-snapshots=yes"});
        Thread& one = process.add_thread();
        Thread& other = process.add_thread();
        race(std::array{&one, &other});
        one.request_snapshot();
        const LiveBlock first = one.allocate(2, 5000);
        if (!meet) {
            one.free(first);
        }
        other.free(other.allocate(3, 7000));
        if (meet) {
            one.free(first);
            // It comes too late to spoil the meeting.
            Thread& third = process.add_thread();
            third.free(third.allocate(4, 100));
        }
        const profile::Profile file = process.finish();
        if (meet) {
            EXPECT_EQ(heap_at(file, file.peak), (Heap{{2, 5000}, {3, 7000}}));
            EXPECT_EQ(final_gauge(file, Gauge::whole_peak_bytes), 12'000);
        } else {
            EXPECT_LE(final_gauge(file, Gauge::whole_peak_bytes), 7000);
            EXPECT_GE(file.states[file.peak].bytes() + file.peak_slack(), 7000);
        }
    }
}

TEST(SharedRecorder, TheWholePeakIsExactBeforeRecordingStarts) {
    ThreadedProcess process(Pace::slow, {"--record-from-start=no"});
    Thread& one = process.add_thread();
    Thread& other = process.add_thread();
    const LiveBlock kept = one.allocate(0, 100);
    for (std::uint64_t bytes = 1; bytes <= 50; ++bytes) {
        const LiveBlock passed = other.allocate(0, bytes);
        one.free(one.allocate(0, 7));
        one.free(passed);
    }
    other.set_recording(true);
    other.free(kept);
    const profile::Profile file = process.finish();
    EXPECT_EQ(final_gauge(file, Gauge::whole_peak_bytes), 157);
    EXPECT_EQ(final_gauge(file, Gauge::unrecorded_blocks), 0);
}

template <typename Work>
void in_real_threads(ThreadedProcess& process, std::uint64_t count, Work work) {
    std::vector<std::jthread> threads;
    for (std::uint64_t number = 0; number < count; ++number) {
        threads.emplace_back([&, number] { work(process.add_thread(), number); });
    }
}

// A block goes round the threads. Each allocates the next before it frees the last, so a consistent
// cut has one or two of them.
TEST(SharedRecorder, SnapshotsAmongRealThreadsAreConsistentCuts) {
    constexpr std::uint64_t threads = 4;
    constexpr std::int64_t rounds = 4000;
    constexpr std::uint64_t token_line = 99;
    ThreadedProcess process(Pace::real, {"--time-unit=B"});
    std::mutex mutex;
    LiveBlock token = process.add_thread().allocate(token_line, 1000);
    in_real_threads(process, threads, [&](Thread& thread, std::uint64_t number) {
        std::mt19937 random(number);
        for (std::int64_t round = 0; round < rounds; ++round) {
            thread.free(thread.allocate(1 + random() % 50, 1 + random() % 500));
            if (round % 8 == 0) {
                const std::lock_guard lock(mutex);
                thread.free(std::exchange(token, thread.allocate(token_line, 1000)));
            }
            if (round % 200 == 0) {
                thread.request_snapshot();
            }
        }
    });
    const profile::Profile file = process.finish();
    EXPECT_EQ(recorder::requested_heaps(file).size(), threads * rounds / 200);
    for (std::size_t state = 1; state < file.states.size(); ++state) {
        Heap heap = heap_at(file, state);
        EXPECT_TRUE(heap[token_line] == 1000 || heap[token_line] == 2000) << state;
        EXPECT_LE(heap.size(), 1 + threads) << state;
        EXPECT_TRUE(std::ranges::all_of(heap, [](const auto& line) { return line.second > 0; }));
    }
    EXPECT_EQ(file.states.back().totals[Counter::allocated_blocks],
              1 + threads * (rounds + rounds / 8));
    EXPECT_EQ(file.states.back().bytes(), 1000);
}

TEST(SharedRecorder, ThePeakAtABarrierIsExactEvenAfterARace) {
    constexpr std::uint64_t threads = 4;
    for (const Pace pace : {Pace::slow, Pace::racing, Pace::real}) {
        ThreadedProcess process(pace);
        std::barrier barrier(threads);
        in_real_threads(process, threads, [&](Thread& thread, std::uint64_t number) {
            race(std::array{&thread});
            std::vector<LiveBlock> blocks(100);
            std::ranges::generate(blocks, [&] { return thread.allocate(2 + number, 37); });
            barrier.arrive_and_wait();
            for (const LiveBlock& block : blocks) {
                thread.free(block);
            }
        });
        const profile::Profile file = process.finish();
        EXPECT_EQ(heap_at(file, file.peak), (Heap{{2, 3700}, {3, 3700}, {4, 3700}, {5, 3700}}));
        EXPECT_EQ(final_gauge(file, Gauge::whole_peak_bytes), 4 * 3700);
    }
}

TEST(SharedRecorder, ThreadsGoOnWhileAFileIsWritten) {
    ThreadedProcess process(Pace::real);
    Thread& writer = process.add_thread();
    Thread& other = process.add_thread();
    const LiveBlock kept = writer.allocate(1, 10);
    std::future<void> work;
    bool went_on = false;
    host::world.on_change = [&](const std::string& /*path*/, const std::string& /*content*/) {
        if (!work.valid()) {
            // New stacks, new peaks and automatic snapshots.
            work = std::async(std::launch::async, [&] {
                for (std::uint64_t line = 2; line < 300; ++line) {
                    other.free(other.allocate(line, 1000 * line));
                }
            });
            went_on = work.wait_for(std::chrono::seconds(60)) == std::future_status::ready;
        }
    };
    writer.request_snapshot();
    work.get();
    host::world.on_change = nullptr;
    EXPECT_TRUE(went_on);
    writer.free(kept);
    const profile::Profile file = process.finish();
    EXPECT_EQ(recorder::requested_heaps(file), (std::vector<Heap>{{{1, 10}}}));
    EXPECT_EQ(heap_at(file, file.peak), (Heap{{1, 10}, {299, 299'000}}));
}

TEST(SharedRecorder, NothingFollowsTheEndWhileThreadsRunOn) {
    ThreadedProcess process(Pace::real, {"--time-unit=B"});
    std::barrier barrier(3);
    std::optional<profile::Profile> file;
    std::string at_end;
    in_real_threads(process, 3, [&](Thread& thread, std::uint64_t number) {
        race(std::array{&thread});
        barrier.arrive_and_wait();
        if (number == 0) {
            file = process.finish();
            at_end = host::world.files.at("heapscope.100.hsp");
        }
        race(std::array{&thread});
        thread.request_snapshot();
    });
    EXPECT_TRUE(file->complete);
    EXPECT_EQ(host::world.files.at("heapscope.100.hsp"), at_end);
}

}  // namespace
}  // namespace heapscope::native
