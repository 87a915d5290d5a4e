#pragma once

#include "heapscope/tool/debug_info/dwarf_file.h"

namespace heapscope::tool::debug_info {

/// Replaces `ranges` with the code that an entry covers. False if its list is damaged.
bool read_ranges(const Unit& unit, const Entry& entry, Vector<Range>& ranges);

}  // namespace heapscope::tool::debug_info
