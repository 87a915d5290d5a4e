// The two FIFOs and the shared file through which vgdb reaches one process.
#pragma once

#include <optional>
#include <string>

#include "heapscope/control/processes.h"

namespace heapscope::control {

/// The names hold $TMPDIR, $LOGNAME and $HOST as the process saw them, which we may not.
struct VgdbChannel {
    std::string prefix;
    std::string user;
    std::string host;
    std::string shared_file;
};

/// Reads the names from the process's mappings. Nothing if it has made no channel, or not yet.
/// Throws std::runtime_error if it has one that cannot be used from here.
std::optional<VgdbChannel> find_channel(pid_t pid);

/// Valgrind opens the FIFOs anew for each command, and ends the program if it cannot. So this
/// hands them to a process that has called setuid, and throws std::runtime_error if any doubt is
/// left.
void prepare_channel(const VgdbChannel& channel, const Process& process);

}  // namespace heapscope::control
