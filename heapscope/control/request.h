// Commands to a running process, and its answers.
#pragma once

#include <chrono>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "heapscope/control/processes.h"

namespace heapscope::control {

/// The `key: value` lines of an answer, in order.
using Reply = std::vector<std::pair<std::string, std::string>>;

/// Empty if there is no such line.
std::string value_in(const Reply& reply, std::string_view key);

/// The process is one that the user has chosen not to record, or has ended meanwhile.
class LeftOut : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// Sends one monitor command. Throws std::runtime_error if the process cannot be reached, does not
/// answer in time, or refuses; the message does not name the process.
Reply send_command(const Process& process, const std::string& command,
                   std::chrono::microseconds timeout);

/// The monitor command for a snapshot; an empty name means none. Throws if it is too long.
std::string snapshot_command(std::string_view name);

}  // namespace heapscope::control
