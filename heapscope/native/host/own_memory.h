// Tracks the profiler's memory that does not come from `memory.h`: its libraries, and what the
// reader of symbols allocates. It is counted in whole pages.
#pragma once

#include "heapscope/base/address_range.h"

namespace heapscope::native {

void add_own_library();
void add_own_memory(AddressRange range);
void remove_own_memory(AddressRange range);

}  // namespace heapscope::native
