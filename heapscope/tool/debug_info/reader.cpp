#include "heapscope/tool/debug_info/reader.h"

#include "heapscope/base/text.h"
#include "heapscope/tool/debug_info/gaps.h"

namespace heapscope::tool::debug_info {
namespace {

/// False if the file is missing, damaged or from another build.
bool add_split_calls(const TextBuffer& path, const Unit& skeleton, LineTable& lines,
                     SourceMap& map) {
    const OpenImage opened(path.view());
    const DwarfFile file(ElfFile(opened.image()), skeleton);
    for (const Unit& unit : file.units()) {
        if (unit.may_have_code() && unit.split_id == skeleton.split_id) {
            InlinedCalls calls(map);
            return calls.add(unit, lines) && !calls.lacks_names();
        }
    }
    return false;
}

/// Looks where the compiler wrote the file, and then beside the object.
bool find_split_calls(std::string_view object, const Unit& skeleton, LineTable& lines,
                      SourceMap& map) {
    const TextBuffer name = skeleton.text(skeleton.split_file, skeleton.file->info);
    const TextBuffer folder = skeleton.text(skeleton.folder, skeleton.file->info);
    const bool is_whole = name.view().starts_with('/') || folder.empty();
    return add_split_calls(is_whole ? TextBuffer::of(name) : TextBuffer::of(folder, '/', name),
                           skeleton, lines, map) ||
           add_split_calls(TextBuffer::of(folder_of(object), base_name(name.view())), skeleton,
                           lines, map);
}

}  // namespace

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
        if (find_split_calls(path_, unit, lines, map_)) {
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
