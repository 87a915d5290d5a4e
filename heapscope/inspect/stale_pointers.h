#pragma once

#include "heapscope/base/address_range.h"

namespace heapscope::inspect {

/// Zeroes what could be a pointer in memory that the allocator has just handed out. The pointers of
/// its last use would otherwise pass for holders, from the unused part of a vector for example.
/// No page becomes resident by it.
void clear_stale_pointers(AddressRange range);

}  // namespace heapscope::inspect
