#pragma once

#include "heapscope/tool/valgrind.h"

namespace heapscope::tool {

/// Notes when the program reaches an AVX-512 instruction at the end of `block`.
void watch_for_avx512(IRSB* block);
/// Says what to do if that is what ended the program.
void explain_avx512_death();

}  // namespace heapscope::tool
