// Runs fused multiply-add on the processor.
//
// Before 3.23, VEX emulates it and changes the rounding mode several times to do so. The C
// library's exp, log, pow, sin and cos are made of these instructions.
#pragma once

#include "heapscope/tool/valgrind.h"

namespace heapscope::tool {

/// Returns `block` itself where VEX needs no help or the processor has none to give.
IRSB* use_hardware_multiply_add(IRSB* block);

}  // namespace heapscope::tool
