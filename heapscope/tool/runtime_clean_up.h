// At exit the C library frees its buffers, so that they do not look like leaks. In a forked child
// that would print the parent's pending output again, and a thread that was cut off may hold a lock
// that it needs.
#pragma once

#include "heapscope/tool/valgrind.h"

namespace heapscope::tool {

void start_guarding_clean_up();
void note_thread_exit();
void forgo_clean_up();

}  // namespace heapscope::tool
