// Makes Valgrind generate faster code for the program, without changing what the program does.
#pragma once

#include "heapscope/tool/valgrind.h"

namespace heapscope::tool {

/// Returns a faster equivalent of `block`. Must be the first pass.
IRSB* optimize_block(IRSB* block);

/// Adjusts the core's translation settings that the user left alone. Call it once the options
/// have been read.
void tune_translation();

}  // namespace heapscope::tool
