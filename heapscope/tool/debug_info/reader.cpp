#include "heapscope/tool/debug_info/reader.h"

#include "heapscope/base/text.h"
#include "heapscope/tool/debug_info/gaps.h"
#include "heapscope/tool/debug_info/inlined_calls.h"

namespace heapscope::tool::debug_info {
namespace {

/// False if the file is missing, damaged or from another build.
bool add_split_calls(const TextBuffer& path, const Unit& skeleton, LineTable& lines,
                     CoreTables& tables) {
    const OpenImage opened(path.view());
    const DwarfFile file(ElfFile(opened.image()), skeleton);
    for (const Unit& unit : file.units()) {
        if (unit.may_have_code() && unit.split_id == skeleton.split_id) {
            InlinedCalls calls(tables);
            return calls.add(unit, lines) && !calls.lacks_names();
        }
    }
    return false;
}

/// Looks where the compiler wrote the file, and then beside the object.
bool find_split_calls(std::string_view object, const Unit& skeleton, LineTable& lines,
                      CoreTables& tables) {
    const TextBuffer name = skeleton.text(skeleton.split_file, skeleton.file->info);
    const TextBuffer folder = skeleton.text(skeleton.folder, skeleton.file->info);
    const bool is_whole = name.view().starts_with('/') || folder.empty();
    return add_split_calls(is_whole ? TextBuffer::of(name) : TextBuffer::of(folder, '/', name),
                           skeleton, lines, tables) ||
           add_split_calls(TextBuffer::of(folder_of(object), base_name(name.view())), skeleton,
                           lines, tables);
}

}  // namespace

void read_dwarf(DebugInfo* object, DiImage* image, DiImage* shared_image) {
    const std::string_view path = VG_(DebugInfo_get_filename)(object);
    const ElfFile elf(image);
    const DwarfFile shared(ElfFile(shared_image), nullptr);
    const DwarfFile file(elf, &shared);
    CoreTables tables(object, elf);
    InlinedCalls calls(tables);
    bool is_intact = file.is_intact();
    for (const Unit& unit : file.units()) {
        if (!unit.may_have_code() || !unit.line_table) {
            continue;
        }
        LineTable lines(unit, tables);
        is_intact = lines.add_lines() && is_intact;
        if (VG_(clo_read_inline_info) == 0) {
            continue;
        }
        if (unit.split_file) {
            if (find_split_calls(path, unit, lines, tables)) {
                continue;
            }
            note_gap(path, Gap::split_file_missing);
        }
        is_intact = calls.add(unit, lines) && is_intact;
    }
    if (!is_intact) {
        note_gap(path, Gap::damaged);
    } else if (calls.lacks_names()) {
        note_gap(path, Gap::inlined_names_missing);
    }
}

}  // namespace heapscope::tool::debug_info
