// The way to a process under `heapscope run --native`.
#pragma once

#include <string>

#include "heapscope/control/deadline.h"
#include "heapscope/control/processes.h"

namespace heapscope::control {

/// Whether the library is preloaded into the process.
bool is_native(pid_t pid);

/// Runs one command, and gives the answer. Throws std::runtime_error with the cause.
std::string ask_through_socket(const Process& process, const std::string& command,
                               Deadline deadline);

}  // namespace heapscope::control
