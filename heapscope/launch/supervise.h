// Runs a program so that whoever started this process cannot tell the two apart.
#pragma once

#include <string>
#include <vector>

namespace heapscope::launch {

/// Runs `command`, passes signals on to it, and gives its wait status. Standard input and output
/// are the command's alone from then on. Throws std::system_error if it cannot fork.
int supervise(const std::vector<std::string>& command);

/// The exit code in `wait_status`; if that tells of a signal, this process dies of it too.
int end_like(int wait_status);

/// Replaces a forked child with `command`, or says why it cannot and exits with 2.
[[noreturn]] void execute(const std::vector<std::string>& command);

}  // namespace heapscope::launch
