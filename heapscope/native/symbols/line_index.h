// libdw merges the rows of code that the linker has discarded with those of the code that it has
// kept, and so gives wrong lines. Only the names of the files are left to it.
#pragma once

#include <libelf.h>

#include <optional>

#include "heapscope/native/symbols/range_index.h"

namespace heapscope::native {

struct SourceLine {
    std::uint32_t file;  ///< its number in the unit
    std::uint32_t line;
};

using LineIndex = RangeIndex<SourceLine>;

/// Reads the table at this offset in `.debug_line`, which must have been unpacked. Gives nothing if
/// it is damaged.
std::optional<LineIndex> read_lines(const Elf_Data* section, std::uint64_t offset);

}  // namespace heapscope::native
