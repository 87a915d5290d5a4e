// --mappings: what the program maps for itself, as its system calls show it.
#pragma once

#include "heapscope/tool/valgrind.h"

namespace heapscope::tool {

void start_following_mappings();
/// Call after each system call.
void follow_mappings(ThreadId thread, UInt number, const UWord* arguments, SysRes result);

}  // namespace heapscope::tool
