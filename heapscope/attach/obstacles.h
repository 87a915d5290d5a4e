// What makes a process unfit to attach to. Nothing here changes it. Each function throws
// std::runtime_error with the cause, or `TargetChanged` if it is too early to tell.
#pragma once

#include "heapscope/attach/process_image.h"

namespace heapscope::attach {

/// Its state, its kind of executable and its surroundings. `library` is the path to be loaded.
void check_process(const Target& target, const std::string& library);
/// A filter of its own may kill it for a system call that the profiler makes.
void check_seccomp(const Target& target);
void check_libraries(const Target& target, const ProcessImage& image);

}  // namespace heapscope::attach
