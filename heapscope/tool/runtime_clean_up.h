// At the end of a process Valgrind has the C library free its buffers, so that they do not look
// like leaks. That also flushes its streams and takes its locks, which is safe only after `exit`,
// with no other thread, and not in a forked child.
#pragma once

#include "heapscope/tool/valgrind.h"

namespace heapscope::tool {

void hold_back_clean_up();
/// Call when `thread` is about to end the process.
void allow_clean_up_if_safe(ThreadId thread);

}  // namespace heapscope::tool
