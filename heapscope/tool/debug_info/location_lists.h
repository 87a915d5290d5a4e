#pragma once

#include "heapscope/dwarf/expression.h"
#include "heapscope/tool/debug_info/dwarf_file.h"

namespace heapscope::tool::debug_info {

/// Returns the location that the list at the cursor gives for an address, or an empty expression.
dwarf::Expression find_location(const Unit& unit, bool is_split, Cursor list,
                                std::uint64_t address);

}  // namespace heapscope::tool::debug_info
