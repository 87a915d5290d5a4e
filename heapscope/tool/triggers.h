// --start-at, --stop-at and --snapshot-at.
#pragma once

#include "heapscope/tool/valgrind.h"

namespace heapscope::tool {

void start_triggers();
/// Returns `block` with a call at each function's entry and each call instruction that a trigger
/// names.
IRSB* add_triggers(IRSB* block);
/// Returns whether there was one.
bool warn_of_unmatched_triggers();

}  // namespace heapscope::tool
