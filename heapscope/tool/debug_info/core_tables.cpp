#include "heapscope/tool/debug_info/core_tables.h"

namespace heapscope::tool::debug_info {
namespace {

// The core keeps these in bit fields.
constexpr std::uint64_t most_bytes_of_line = (1 << 12) - 1;
constexpr std::uint64_t last_line = (1 << 20) - 1;
constexpr std::size_t greatest_depth = (1 << 12) - 1;

Int line_or_unknown(std::uint64_t line) {
    return line <= last_line ? static_cast<Int>(line) : 0;
}

}  // namespace

CoreTables::CoreTables(DebugInfo* object, const ElfFile& elf)
    : object_(object), elf_(elf), bias_(static_cast<Addr>(VG_(DebugInfo_get_text_bias)(object))) {}

bool CoreTables::is_all_code(Range code) const {
    return code.begin < code.end && is_code(code.begin) && is_code(code.end - 1);
}

FileId CoreTables::add_file(TextBuffer folder, TextBuffer name) {
    return FileId{ML_(addFnDn)(object_, name.c_str(), folder.empty() ? nullptr : folder.c_str())};
}

const char* CoreTables::add_name(TextBuffer name) {
    return ML_(addStr)(object_, name.c_str(), -1);
}

void CoreTables::add_line(Range code, FileId file, std::uint64_t line) {
    if (!is_all_code(code)) {
        return;
    }
    for (std::uint64_t begin = code.begin; begin < code.end; begin += most_bytes_of_line) {
        const std::uint64_t end = std::min(code.end, begin + most_bytes_of_line);
        ML_(addLineInfo)
        (object_, index_of(file), bias_ + static_cast<Addr>(begin), bias_ + static_cast<Addr>(end),
         line_or_unknown(line), 0);
    }
}

void CoreTables::add_inlined_call(Range code, const char* function, FileId file, std::uint64_t line,
                                  std::size_t depth) {
    if (is_all_code(code) && depth <= greatest_depth) {
        ML_(addInlInfo)
        (object_, bias_ + static_cast<Addr>(code.begin), bias_ + static_cast<Addr>(code.end),
         function, index_of(file), line_or_unknown(line), static_cast<UShort>(depth));
    }
}

}  // namespace heapscope::tool::debug_info
