#pragma once

#include "heapscope/tool/debug_info/ranges.h"

namespace heapscope::tool::debug_info {

/// The core's number for a source file.
enum class FileId : UInt { unknown = 0 };

/// Fills the tables in which the core looks up an object's lines and inlined calls.
class CoreTables {
public:
    /// `elf` is the file that the addresses come from.
    CoreTables(DebugInfo* object, const ElfFile& elf);

    bool is_code(std::uint64_t address) const { return elf_.is_code(address); }

    FileId add_file(TextBuffer folder, TextBuffer name);
    /// The copy lasts as long as the object.
    const char* add_name(TextBuffer name);
    void add_line(Range code, FileId file, std::uint64_t line);
    /// Of two calls that cover an address, that of the greater `depth` is within the other.
    void add_inlined_call(Range code, const char* function, FileId file, std::uint64_t line,
                          std::size_t depth);

private:
    bool is_all_code(Range code) const;

    DebugInfo* object_;
    const ElfFile& elf_;
    Addr bias_;
};

}  // namespace heapscope::tool::debug_info
