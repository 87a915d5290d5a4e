#pragma once

#include <optional>

#include "heapscope/tool/valgrind.h"

namespace heapscope::tool {

/// Moves each value that is used once to where it is used, because VEX selects instructions by
/// matching trees. This replaces VEX's last pass for a flat block of integers. It is faster because
/// it does not search the ten latest values at each statement.
///
/// Returns the highest address of the block's code. Empty, with the block unchanged, if it holds
/// anything unusual.
std::optional<Addr> build_trees(IRSB& block, Int stack_pointer_offset);

}  // namespace heapscope::tool
