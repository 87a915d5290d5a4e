#pragma once

#include "heapscope/tool/valgrind.h"

namespace heapscope::tool {

/// Lets a block that ends in a client request serve the allocator's calls in place, which saves
/// the trip to the scheduler and back. All other requests still take it.
void add_direct_call(IRSB* block);

}  // namespace heapscope::tool
