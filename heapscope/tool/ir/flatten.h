#pragma once

#include "heapscope/tool/valgrind.h"

namespace heapscope::tool {

/// Makes a block flat, with no copies, no gaps in the numbers of its temporaries, and no reads of
/// registers whose values are known. It folds nothing, since in a freshly decoded block that would
/// change which blocks VEX joins, and so the instruction count. Returns null for an *unusual*
/// block: one with a kind of statement or expression that these passes leave to VEX.
IRSB* flatten_block(const IRSB& block);

/// VEX's function that gives a plain expression for a call of a helper, or null.
using SpecializeCall = IRExpr* (*)(const HChar* helper, IRExpr** arguments, IRStmt** preceding,
                                   Int preceding_count);

/// Like `flatten_block`, for a flat block that VEX will not extend any more. It therefore also
/// folds constants and specialises calls, which leaves some dead code.
IRSB* fold_block(const IRSB& block, SpecializeCall specialize_call);

/// Appends `second`, flattened, to `first`. Returns false, and leaves the meaning of `first`
/// unchanged, if `second` holds anything unusual.
bool append_block(IRSB& first, const IRSB& second);

}  // namespace heapscope::tool
