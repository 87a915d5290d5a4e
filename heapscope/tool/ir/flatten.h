#pragma once

#include "heapscope/tool/valgrind.h"

namespace heapscope::tool {

/// Makes a freshly decoded block flat, with no copies and no reads of registers whose values are
/// known. It folds nothing, since that would change which blocks VEX joins, and so the instruction
/// count. Null for the few blocks that hold anything unusual.
IRSB* flatten_decoded_block(const IRSB& decoded);

}  // namespace heapscope::tool
