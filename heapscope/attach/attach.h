// `heapscope attach`, for one process. `injection.h` and `protocol/attach.h` say how it is done.
#pragma once

#include <chrono>
#include <functional>
#include <string>
#include <vector>

#include "heapscope/control/processes.h"

namespace heapscope::attach {

struct Request {
    /// Native mode's, with a base folder.
    std::vector<std::string> options;
    bool despite_seccomp = false;
    /// For the loading of the library, and again for the start of its session.
    std::chrono::microseconds timeout{};
    /// Gets each line that is meant for the user.
    std::function<void(std::string_view)> show;
};

/// Returns the profile's path once the process records; empty if it writes none. Throws
/// `control::LeftOut` if it has ended or is not wanted, and else std::runtime_error. The message
/// does not name the process.
std::string attach_to(pid_t pid, const Request& request);

}  // namespace heapscope::attach
