#pragma once

#include <sys/types.h>

#include <chrono>
#include <optional>
#include <string>

namespace heapscope::attach {

/// How long a thread has slept. The kernel does not tell how much of an `epoll_wait` is left, but
/// the scheduler's statistics say when the thread last ran.
class SleepClock {
public:
    /// Call while the thread sleeps. `task` is its folder in `/proc`.
    explicit SleepClock(std::string task);

    /// Call as soon as it has stopped.
    void note_stop();
    /// Returns how long the thread has slept so far, or nothing if that is unknown. It never
    /// overestimates.
    std::optional<std::chrono::nanoseconds> time_asleep() const;

private:
    std::string task_;
    std::uint64_t sleeps_ = 0;
    std::optional<std::chrono::steady_clock::time_point> fell_asleep_;
};

}  // namespace heapscope::attach
