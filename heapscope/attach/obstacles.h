// Checks for what would prevent an attach, without changing the process. Each function throws
// std::runtime_error with the cause, or `TargetChanged` if it is too early to tell.
#pragma once

#include "heapscope/attach/process_image.h"

namespace heapscope::attach {

/// Checks its state, its executable, its namespaces and its limits. `library` is the path to be
/// loaded.
void check_process(const Target& target, const std::string& library);
/// Refuses a process with a filter of its own, which may kill it for one of the profiler's calls.
void check_seccomp(const Target& target);
void check_libraries(const Target& target, const ProcessImage& image);

}  // namespace heapscope::attach
