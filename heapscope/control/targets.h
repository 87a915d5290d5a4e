// From the pid that a user typed to the profiled processes that it stands for.
#pragma once

#include <vector>

#include "heapscope/control/processes.h"

namespace heapscope::control {

enum class Reach { process, tree };

/// Whether it runs under the tool or in native mode, and has not been detached.
bool is_profiled(const Process& process);

/// The pid of `heapscope run` stands for its program, and is waited for if that is still being
/// loaded. Throws std::runtime_error, with the cause, rather than give an empty list.
std::vector<Process> find_targets(pid_t pid, Reach reach);

/// The profiled processes among `pid` and its descendants at this moment; possibly none.
std::vector<Process> profiled_tree(pid_t pid);

}  // namespace heapscope::control
