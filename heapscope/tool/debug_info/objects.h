// The lines and inlined calls of the objects that the core knows.
//
// The tool reads DWARF 2 to 5 itself, since the core's readers, in one version or another, end the
// program or give wrong names on Clang's DWARF 5, on split DWARF and after link-time optimisation.
// The core still finds the files and reads symbols and unwind tables.
//
//     core_hooks -> objects -> [deferred_dwarf ->] reader -> line_table, inlined_calls
//                                                                     |
//     core_queries, host_symbols -> objects -> source_map <-----------+
//
//     program_scopes, node, location_lists: variables, for an inspection
//     dwarf_file, ranges, entries, forms: DWARF's encoding
//     elf_file, section, section_copies: the bytes
#pragma once

#include "heapscope/tool/debug_info/file_identity.h"
#include "heapscope/tool/debug_info/node.h"

namespace heapscope::tool::debug_info {

/// What it takes to read an object's variables later.
struct DwarfOrigin {
    FileIdentity file;
    FileIdentity shared_file;
    KnownSizes known_sizes = {};
};

/// Call before the core reads an object, which may have the address of one that it has discarded.
void forget_discarded_objects(const DebugInfo* new_object);

/// `image` holds the object's DWARF. `shared_image` is the file that dwz made for it, or null.
/// Neither need stay open.
void add_object(const DebugInfo* object, DiImage* image, DiImage* shared_image, DwarfOrigin origin);

/// Both are null if the object has no DWARF.
std::pair<SourceMap*, DwarfOrigin*> dwarf_of(DebugInfo* object);

/// From the innermost inlined function outwards. Empty if the code has no line.
Vector<Location> locations_at(DiEpoch epoch, Addr address);

/// The name of the location's function, until the next is looked up. Null if there is none.
const char* function_of(DiEpoch epoch, Addr address, const Location& location);

}  // namespace heapscope::tool::debug_info
