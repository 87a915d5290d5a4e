#pragma once

#include "heapscope/tool/valgrind.h"

namespace heapscope::tool {

/// Makes a block flat, with no copies, no gaps in the numbers of its temporaries, and no reads of
/// registers whose values are known. It folds nothing, since in a freshly decoded block that would
/// change which blocks VEX joins, and so the instruction count. Null for the few blocks that hold
/// anything unusual.
IRSB* flatten_block(const IRSB& block);

/// Makes `first` go on with `second`, flattened. False if that holds anything unusual; `first` then
/// means what it did before.
bool append_block(IRSB& first, const IRSB& second);

}  // namespace heapscope::tool
