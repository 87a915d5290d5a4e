// Runs fused multiply-add on the processor.
//
// Before 3.23, VEX emulates it and changes the rounding mode several times to do so. The C
// library's exp, log, pow, sin and cos are made of these instructions.
#pragma once

#include "heapscope/tool/valgrind.h"

namespace heapscope::tool {

/// Returns `block` itself if VEX already uses the processor's instruction, or if the processor
/// lacks it.
IRSB* use_hardware_multiply_add(IRSB* block);

}  // namespace heapscope::tool
