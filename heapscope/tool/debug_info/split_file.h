#pragma once

#include "heapscope/base/text.h"
#include "heapscope/tool/debug_info/dwarf_file.h"
#include "heapscope/tool/debug_info/source_map.h"

namespace heapscope::tool::debug_info {

/// Opens a skeleton's `.dwo` file where the compiler wrote it, or else beside the object, until
/// `use(unit, elf)` is true. False if the file is missing, damaged or from another build.
template <typename Use>
bool use_split_unit(std::string_view object, const Unit& skeleton, Use use) {
    const auto use_file = [&](const TextBuffer& path) {
        const OpenImage opened(path.view());
        const ElfFile elf(opened.image());
        const DwarfFile file(elf, skeleton);
        for (const Unit& unit : file.units()) {
            if (unit.may_have_code() && unit.split_id == skeleton.split_id) {
                return use(unit, elf);
            }
        }
        return false;
    };
    const TextBuffer name = skeleton.text(skeleton.split_file, skeleton.file->info);
    const TextBuffer folder = skeleton.text(skeleton.folder, skeleton.file->info);
    return use_file(join_path(folder.view(), name.view())) ||
           use_file(TextBuffer::of(folder_of(object), base_name(name.view())));
}

}  // namespace heapscope::tool::debug_info
