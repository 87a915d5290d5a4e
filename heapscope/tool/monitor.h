#pragma once

#include <string_view>

namespace heapscope::tool {

/// Runs a command from gdb or vgdb. False if it is not one of the tool's.
bool run_monitor_command(std::string_view line);

}  // namespace heapscope::tool
