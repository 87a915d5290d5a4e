#pragma once

#include "heapscope/tool/debug_info/inlined_calls.h"

namespace heapscope::tool::debug_info {

/// Reads the units of an object's DWARF into its source map, and notes what is wrong with them.
class Reader {
public:
    /// `shared_sections` are those of the file that dwz made for the object, and may be empty.
    Reader(const DebugInfo* object, const DebugSections& sections,
           const DebugSections& shared_sections, SourceMap& map);

    std::span<const Unit> units() const { return file_.units(); }
    void read(const Unit& unit);

private:
    /// False if the unit is damaged.
    bool read_calls(const Unit& unit, LineTable& lines);

    std::string_view path_;
    DwarfFile shared_file_;
    DwarfFile file_;
    SourceMap& map_;
    InlinedCalls calls_;
    bool is_intact_;
};

}  // namespace heapscope::tool::debug_info
