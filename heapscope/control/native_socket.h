// The way to a process in native mode.
#pragma once

#include <string>

#include "heapscope/control/deadline.h"
#include "heapscope/control/descriptor.h"
#include "heapscope/control/processes.h"

namespace heapscope::control {

/// False if the deadline comes first.
bool wait_for_input(const Descriptor& link, Deadline deadline);

/// The process at the other end, as the kernel has it; 0 if there is none.
pid_t peer_of(const Descriptor& link);

/// Whether the library is in the process, and at work.
bool is_native(pid_t pid);

/// Runs one command, and gives the answer. Throws std::runtime_error with the cause.
std::string ask_through_socket(const Process& process, const std::string& command,
                               Deadline deadline);

}  // namespace heapscope::control
