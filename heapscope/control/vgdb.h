#pragma once

#include <string>

#include "heapscope/control/deadline.h"
#include "heapscope/control/processes.h"

namespace heapscope::control {

/// Runs one monitor command in a process under Valgrind, and gives what it printed.
/// Throws std::runtime_error with the cause.
std::string ask_through_vgdb(const Process& process, const std::string& command, Deadline deadline);

}  // namespace heapscope::control
