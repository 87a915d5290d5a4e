// A process with threads, as native mode's hooks present it to the shared recorder.
#pragma once

#include <deque>
#include <mutex>

#include "heapscope/native/counting/shared_recorder.h"
#include "tests/unit/heaps.h"

namespace heapscope::native {

/// What the clock of the budget for merges makes of the events.
enum class Pace : std::uint8_t {
    real,
    /// They are far apart, so the budget is never spent.
    slow,
    /// They are so close that it is never refilled.
    racing,
};

struct LiveBlock {
    /// Stands for the allocating line; 0 is an unrecorded block.
    std::uint64_t address = 0;
    recorder::Block block;
};

class ThreadedProcess {
public:
    /// A test may run several of these on one real thread, to choose the order of their events.
    class Thread {
    public:
        Thread(ThreadedProcess& process, std::uint32_t number);

        LiveBlock allocate(std::uint64_t address, std::uint64_t bytes);
        void free(LiveBlock live);
        LiveBlock resize(const LiveBlock& live, std::uint64_t address, std::uint64_t bytes);
        void request_snapshot();
        void set_recording(bool on);

    private:
        recorder::Block new_block(std::uint64_t address, std::uint64_t bytes);
        bool try_fast_path(LiveBlock& live, std::int64_t sign);

        SharedRecorder& shared_;
        SharedRecorder::Member member_;
        std::uint32_t number_;
        std::map<std::uint64_t, recorder::SiteId> sites_;
    };

    ThreadedProcess(Pace pace, std::initializer_list<std::string_view> arguments = {});

    Thread& add_thread();
    /// Completes the files, and reads the profile.
    profile::Profile finish();

private:
    protocol::Options options_;
    recorder::Program program_;
    std::optional<SharedRecorder> shared_;
    std::mutex threads_mutex_;
    std::deque<Thread> threads_;
};

}  // namespace heapscope::native
