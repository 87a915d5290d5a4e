// The preload replaces mimalloc and TBB's allocator only as shared libraries, and only the
// functions that it knows. A replaced function's own code never runs, so if the core translates one
// of their allocation functions, blocks are going uncounted.
#pragma once

#include "heapscope/tool/valgrind.h"

namespace heapscope::tool {

void start_watching_allocators();
/// Call for each block of code that is translated.
void watch_for_unseen_allocator(const VexGuestExtents& code);

}  // namespace heapscope::tool
