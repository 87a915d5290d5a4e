// Tells the recorder when the process runs, may go idle, forks, execs and ends.
#pragma once

#include "heapscope/tool/valgrind.h"

namespace heapscope::tool {

/// Call it before the options are read, and `start_following_process` after.
void declare_lifetime_hooks();
void start_following_process();
void on_process_end(Int exit_code);

}  // namespace heapscope::tool
