// At the end of a process, Valgrind calls `__libc_freeres`, so that the C library's buffers do not
// look like leaks. That also flushes streams and takes locks, which is safe only after `exit`, with
// no other thread, and not in a forked child.
#pragma once

#include "heapscope/tool/valgrind.h"

namespace heapscope::tool {

void hold_back_clean_up();
/// Call when `thread` is about to end the process.
void allow_clean_up_if_safe(ThreadId thread);

}  // namespace heapscope::tool
