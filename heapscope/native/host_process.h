#pragma once

#include <cstdint>
#include <optional>

namespace heapscope::native {

/// Notes the standard error and the name that the process begins a session with. Nothing is printed
/// on the standard error unless `may_print`.
void note_initial_process(bool may_print);

/// The time of the kernel's last tick, which takes a few nanoseconds to read.
std::uint64_t coarse_monotonic_us();

struct ThreadCensus {
    std::uint64_t running;
    bool main_has_ended;
};

/// Call under the recorder's lock.
std::optional<ThreadCensus> count_threads();

/// In a forked child, whose open files in /proc are its parent's.
void close_proc_files();

}  // namespace heapscope::native
