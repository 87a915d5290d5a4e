#pragma once

#include "heapscope/dwarf/line_program.h"
#include "heapscope/tool/debug_info/ranges.h"
#include "heapscope/tool/debug_info/source_map.h"

namespace heapscope::tool::debug_info {

/// A unit's part of `.debug_line`: its source files, and a program that yields each address's line.
class LineTable {
public:
    LineTable(const Unit& unit, SourceMap& map);

    /// Runs the program. False if the table is damaged.
    bool add_lines();
    FileId file(std::uint64_t number);
    /// The same file, without adding it to the map. Empty if there is none.
    TextBuffer path(std::uint64_t number) const;

private:
    struct Path {
        Value name;
        std::uint64_t folder = 0;
        /// Set at the first use, since most of a unit's headers have no code in it.
        FileId id = FileId::unknown;
    };

    void read_paths(Vector<Path>& paths);
    void read_paths_before_version_5(Vector<Path>& paths, bool are_files);
    TextBuffer folder(std::uint64_t number) const;

    const Unit& unit_;
    SourceMap& map_;
    Cursor cursor_;
    dwarf::LineProgram<Section> program_;
    Vector<Path> folders_;
    Vector<Path> files_;
};

}  // namespace heapscope::tool::debug_info
