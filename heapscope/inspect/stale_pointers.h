#pragma once

#include "heapscope/base/address_range.h"

namespace heapscope::inspect {

/// Zeroes the words that could be pointers in memory that the allocator has just handed out.
/// Pointers left by its previous use, as in the spare capacity of a vector, would otherwise seem to
/// hold blocks. It makes no page resident.
void clear_stale_pointers(AddressRange range);

}  // namespace heapscope::inspect
