#pragma once

#include <cstdint>
#include <optional>

namespace heapscope::native {

/// Remembers the standard error and the thread name that the process has when a session begins.
/// Messages go to that standard error only if `may_print`.
void note_initial_process(bool may_print);

/// The time of the kernel's last tick, which takes a few nanoseconds to read.
std::uint64_t coarse_monotonic_us();

struct ThreadCensus {
    std::uint64_t running;
    bool main_has_ended;
};

/// Call under the recorder's lock.
std::optional<ThreadCensus> count_threads();

/// Call this in a forked child, because its open files in /proc still describe the parent.
void close_proc_files();

}  // namespace heapscope::native
