#pragma once

#include <optional>

#include "heapscope/tool/valgrind.h"

namespace heapscope::tool {

/// Moves each value that is used once to where it is used, since VEX chooses instructions by
/// matching trees. This is its last pass, done for a flat block of integers without its search of
/// the ten latest values at each statement.
///
/// Returns the highest address of the block's code. Empty, with the block unchanged, if it holds
/// anything unusual.
std::optional<Addr> build_trees(IRSB& block, Int stack_pointer_offset);

}  // namespace heapscope::tool
