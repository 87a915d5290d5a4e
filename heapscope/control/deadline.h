#pragma once

#include <unistd.h>

#include <chrono>

namespace heapscope::control {

using Deadline = std::chrono::steady_clock::time_point;

inline constexpr useconds_t short_pause_microseconds = 5'000;
/// A process makes its channel only once it has been loaded.
inline constexpr std::chrono::seconds longest_start_up{5};

template <typename Condition>
bool wait_until(Deadline deadline, Condition holds) {
    while (!holds()) {
        if (Deadline::clock::now() >= deadline) {
            return false;
        }
        usleep(short_pause_microseconds);
    }
    return true;
}

}  // namespace heapscope::control
