// Keeps amd64's vector registers from being written in parts.
//
// The program's registers live in memory. VEX writes only the lane that an instruction changes, and
// a processor cannot forward such a store to the 128-bit load that follows: it stalls until the
// store has reached the cache. This pass assembles the value first and stores all of it.
#pragma once

#include "heapscope/tool/valgrind.h"

namespace heapscope::tool {

/// At every instruction boundary, memory access, helper call and exit of the block returned, the
/// registers hold what they hold at that point of `block`.
IRSB* widen_vector_writes(IRSB* block);

}  // namespace heapscope::tool
