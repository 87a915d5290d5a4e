// The tool's reader of DWARF 2 to 5, for lines and inlined calls. It takes the place of the core's,
// which in one version or another ends the program or gives wrong names on Clang's DWARF 5, on
// split DWARF and after link-time optimisation. The core still finds the files, uncompresses them,
// reads symbols and unwind tables, and looks addresses up.
//
//     core_hooks -> reader -> line_table, inlined_calls -> core_tables
//                             dwarf_file, ranges, entries, forms: DWARF's encoding
//                             elf_file, section: the bytes
#pragma once

#include "heapscope/tool/core.h"

namespace heapscope::tool::debug_info {

/// `image` holds the object's DWARF. `shared_image` is the file that dwz made for it, or null.
void read_dwarf(DebugInfo* object, DiImage* image, DiImage* shared_image);

}  // namespace heapscope::tool::debug_info
