// The core's `calloc` returns null without setting `errno` if its product overflows. The tool turns
// such a call into one that is merely too large. Replacing the function instead would change the
// instruction count of every call.
#pragma once

#include "heapscope/tool/valgrind.h"

namespace heapscope::tool {

IRSB* catch_calloc_overflow(IRSB* block, const VgCallbackClosure& closure);

}  // namespace heapscope::tool
