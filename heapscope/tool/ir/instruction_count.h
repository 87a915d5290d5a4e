// The clock of --time-unit=i: guest instructions executed, counted as Massif counts them.
#pragma once

#include <cstdint>

#include "heapscope/tool/valgrind.h"

namespace heapscope::tool {

/// Returns `block` with the code that counts its instructions. Must be the last pass.
IRSB* count_instructions(IRSB* block, const VexGuestLayout& layout);

/// The count over all threads. It is exact in the core's callbacks and in a helper that is called
/// after the last statement of a block; in other helpers it may lack the current block.
std::uint64_t executed_instructions();

/// To be called when a thread enters and leaves generated code.
void on_enter_client_code(ThreadId thread);
void on_leave_client_code();

}  // namespace heapscope::tool
