#pragma once

#include "heapscope/base/hash_index.h"
#include "heapscope/tool/debug_info/elf_file.h"

namespace heapscope::tool::debug_info {

enum class FileId : std::uint32_t { unknown = 0 };
enum class NameId : std::uint32_t { empty = 0 };

/// One level of the calls at an address. The texts last until the next address is looked up.
struct Location {
    /// Null for the function that holds the code, whose name is a symbol.
    const char* inlined_function;
    const char* folder;
    const char* file;
    std::uint32_t line;
};

inline TextBuffer join_path(std::string_view folder, std::string_view file) {
    const bool is_whole = folder.empty() || file.starts_with('/');
    return is_whole ? TextBuffer::of(file) : TextBuffer::of(folder, '/', file);
}

/// An object's lines and inlined calls, by address. Units can be added at any time, which the
/// core's own tables do not allow.
class SourceMap {
public:
    /// `elf` is the file that the addresses come from.
    SourceMap(const DebugInfo* object, const ElfFile& elf);

    /// Whether the address lies in a section of code. A linker leaves the debug information of the
    /// functions that it discards, and points it at an address that does not.
    bool is_code(std::uint64_t address) const {
        return std::ranges::any_of(code_, [&](Range code) { return code.contains(address); });
    }
    /// The part of a range that can be looked up. Empty if the range is not all code.
    Interval in_text(Range range) const;
    /// For an address in the running program.
    std::uint32_t offset_of(Addr address) const {
        return static_cast<std::uint32_t>(address - text_in_program_);
    }

    NameId add_name(std::string_view name);
    FileId add_file(std::string_view folder, std::string_view name);

    /// Lines and calls belong to the unit that was begun last. Where several units describe the
    /// same code, the one with the lowest `position` counts, since a linker keeps the first copy.
    void begin_unit(std::uint64_t position);
    void add_line(Range range, FileId file, std::uint64_t line);
    /// Of two calls that cover an address, that of the greater `depth` is within the other.
    void add_inlined_call(Range range, NameId function, FileId file, std::uint64_t line,
                          std::size_t depth);

    /// From the innermost inlined function outwards. Empty if the code has no line.
    Vector<Location> locations_at(std::uint32_t offset);

private:
    struct File {
        NameId folder;
        NameId name;
    };
    struct Line {
        Interval code;
        FileId file;
        std::uint32_t number;
    };
    struct Call {
        Interval code;
        NameId function;
        FileId file;
        std::uint32_t line;
        std::uint32_t depth;
    };
    /// One unit's part of `lines_` or `calls_`.
    struct Slice {
        std::uint32_t first = 0;
        std::uint32_t count = 0;
        /// Zero until the slice has been sorted, which most never need.
        std::uint32_t longest = 0;
    };
    struct UnitTables {
        std::uint64_t position;
        Slice lines;
        Slice calls;
    };
    /// Adjacent lines of one unit.
    struct Run {
        Interval code;
        std::uint32_t unit;
    };

    template <typename Item, typename Visit>
    static void search(Vector<Item>& items, Slice& slice, std::uint32_t offset, Visit visit);

    UnitTables* unit_at(std::uint32_t offset);
    const char* text_of(NameId name) const { return &names_[index_of(name)]; }
    Location location(FileId file, std::uint32_t line) const;

    Addr text_in_program_;
    Range text_;
    Vector<Range> code_;

    Vector<char> names_;
    HashIndex name_index_;
    Vector<File> files_;

    Vector<Line> lines_;
    Vector<Call> calls_;
    Vector<UnitTables> units_;
    Vector<Run> runs_;
    Slice all_runs_;
};

}  // namespace heapscope::tool::debug_info
