#pragma once

#include "heapscope/tool/debug_info/dwarf_file.h"

namespace heapscope::tool::debug_info {

enum class ListKind : std::uint8_t { ranges, locations };

/// Reads the next range of addresses from a list in DWARF 5's encoding, which split files already
/// used for locations in DWARF 4. It keeps `base` up to date. Returns nothing at the end of the
/// list, and an entry of an unknown kind fails the cursor.
std::optional<Range> read_list_entry(ListKind kind, const Unit& unit, Cursor& list,
                                     std::uint64_t& base);

/// Replaces `ranges` with the code that an entry covers. False if its list is damaged.
bool read_ranges(const Unit& unit, const Entry& entry, Vector<Range>& ranges);

}  // namespace heapscope::tool::debug_info
