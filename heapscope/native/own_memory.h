// The profiler's memory beside that of `memory.h`: its libraries, and what the reader of symbols
// takes. It is counted in whole pages.
#pragma once

#include "heapscope/base/address_range.h"

namespace heapscope::native {

void add_own_library();
void add_own_memory(AddressRange range);
void remove_own_memory(AddressRange range);

}  // namespace heapscope::native
