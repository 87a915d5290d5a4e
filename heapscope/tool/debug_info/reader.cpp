#include "heapscope/tool/debug_info/reader.h"

#include "heapscope/tool/debug_info/gaps.h"
#include "heapscope/tool/debug_info/split_file.h"

namespace heapscope::tool::debug_info {

Reader::Reader(const DebugInfo* object, const DebugSections& sections,
               const DebugSections& shared_sections, SourceMap& map)
    : path_(VG_(DebugInfo_get_filename)(object)),
      shared_file_(shared_sections, nullptr),
      file_(sections, &shared_file_),
      map_(map),
      calls_(map),
      is_intact_(file_.is_intact()) {
    if (!is_intact_) {
        note_gap(path_, Gap::damaged);
    }
}

bool Reader::read_calls(const Unit& unit, LineTable& lines) {
    if (unit.split_file) {
        const auto add_calls = [&](const Unit& split, const ElfFile& /*elf*/) {
            InlinedCalls calls(map_);
            return calls.add(split, lines) && !calls.lacks_names();
        };
        if (use_split_unit(path_, unit, add_calls)) {
            return true;
        }
        note_gap(path_, Gap::split_file_missing);
    }
    return calls_.add(unit, lines);
}

void Reader::read(const Unit& unit) {
    if (!unit.may_have_code() || !unit.line_table) {
        return;
    }
    map_.begin_unit(unit.start);
    LineTable lines(unit, map_);
    is_intact_ = lines.add_lines() && is_intact_;
    if (VG_(clo_read_inline_info) != 0) {
        is_intact_ = read_calls(unit, lines) && is_intact_;
    }
    if (!is_intact_) {
        note_gap(path_, Gap::damaged);
    } else if (calls_.lacks_names()) {
        note_gap(path_, Gap::inlined_names_missing);
    }
}

}  // namespace heapscope::tool::debug_info
