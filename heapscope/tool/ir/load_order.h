// Keeps a rewritten block from showing a fault handler registers that belong to later instructions.
//
// VEX postpones a load that has a single use, even past writes to other registers. If the load then
// faults and the handler returns, those instructions run twice. A rewrite changes how often values
// are used, so it could bring this about where the original block was safe.
#pragma once

#include "heapscope/tool/valgrind.h"

namespace heapscope::tool {

/// Returns `block` with every load held in front of the register writes that follow it.
IRSB* keep_loads_in_order(IRSB* block);

}  // namespace heapscope::tool
