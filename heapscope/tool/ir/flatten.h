#pragma once

#include "heapscope/tool/valgrind.h"

namespace heapscope::tool {

/// Makes a block flat, with no copies, no gaps in the numbers of its temporaries, and no reads of
/// registers whose values are known. It folds nothing, since in a freshly decoded block that would
/// change which blocks VEX joins, and so the instruction count. Null for the few blocks that hold
/// anything unusual.
IRSB* flatten_block(const IRSB& block);

/// VEX's function that gives a plain expression for a call of a helper, or null.
using SpecializeCall = IRExpr* (*)(const HChar* helper, IRExpr** arguments, IRStmt** preceding,
                                   Int preceding_count);

/// The same for a flat block whose bounds are settled, and so with constants folded and calls
/// specialised. That leaves some dead code.
IRSB* fold_block(const IRSB& block, SpecializeCall specialize_call);

/// Makes `first` go on with `second`, flattened. False if that holds anything unusual; `first` then
/// means what it did before.
bool append_block(IRSB& first, const IRSB& second);

}  // namespace heapscope::tool
