// Hooks into the core's reading of an object. The linker's --wrap sends the core's calls here.
#include "heapscope/tool/debug_info/elf_file.h"
#include "heapscope/tool/debug_info/gaps.h"
#include "heapscope/tool/debug_info/loading.h"
#include "heapscope/tool/debug_info/objects.h"

namespace heapscope::tool::debug_info {
namespace {

/// The core's `DiSlice`: a section of an open file.
struct Slice {
    DiImage* image;
    ULong offset;
    ULong bytes;
};

/// The files that the core has opened in its search for an object's DWARF.
class OpenedFiles {
public:
    void add(const DiImage* image, std::string_view path) {
        starts_[reinterpret_cast<Addr>(image)] = paths_.view().size();
        paths_ << path << '\0';
    }

    FileIdentity identity_of(const DiImage* image) {
        const std::size_t* start = starts_.find(reinterpret_cast<Addr>(image));
        return start != nullptr ? FileIdentity(&paths_.view()[*start]) : FileIdentity();
    }

private:
    WordMap<std::size_t> starts_;
    TextBuffer paths_;
};

constinit DebugInfo* object_being_read = nullptr;
constinit OpenedFiles* opened_files = nullptr;

Bool read_object(Bool (*read)(DebugInfo*), DebugInfo* object) {
    OpenedFiles files;
    opened_files = &files;
    object_being_read = object;
    const Bool succeeded = read(object);
    object_being_read = nullptr;
    opened_files = nullptr;
    return succeeded;
}

}  // namespace

extern "C" {

#if defined(HAVE_DEFERRED_DEBUG_INFO)
Bool __real_vgModuleLocal_read_elf_debug(DebugInfo* object);

/// The core tries this only once, and goes on as if it had worked.
Bool __wrap_vgModuleLocal_read_elf_debug(DebugInfo* object) {
    forget_discarded_objects(object);
    if (has_lost_file(object)) {
        note_gap(VG_(DebugInfo_get_filename)(object), Gap::file_lost);
        return False;
    }
    const Bool succeeded = read_object(__real_vgModuleLocal_read_elf_debug, object);
    if (succeeded == 0) {
        note_gap(VG_(DebugInfo_get_filename)(object), Gap::unreadable);
    }
    return succeeded;
}
#else
Bool __real_vgModuleLocal_read_elf_debug_info(DebugInfo* object);

Bool __wrap_vgModuleLocal_read_elf_debug_info(DebugInfo* object) {
    forget_discarded_objects(object);
    return read_object(__real_vgModuleLocal_read_elf_debug_info, object);
}
#endif

DiImage* __real_vgModuleLocal_img_from_local_file(const HChar* path);

DiImage* __wrap_vgModuleLocal_img_from_local_file(const HChar* path) {
    DiImage* image = __real_vgModuleLocal_img_from_local_file(path);
    if (image != nullptr && opened_files != nullptr) {
        opened_files->add(image, path);
    }
    return image;
}

Int __real_vgModuleLocal_img_strcmp_c(DiImage* image, ULong offset, const HChar* text);

/// The core looks for sections with this. At one that it cannot uncompress, it would give up the
/// object's symbols and unwind tables too, so such a file's debug sections are hidden from it.
Int __wrap_vgModuleLocal_img_strcmp_c(DiImage* image, ULong offset, const HChar* text) {
    const Int order = __real_vgModuleLocal_img_strcmp_c(image, offset, text);
    if (order != 0 || object_being_read == nullptr ||
        !std::string_view(text).starts_with(".debug_") ||
        !ElfFile(image).has_unknown_compression()) {
        return order;
    }
    note_gap(VG_(DebugInfo_get_filename)(object_being_read), Gap::compressed);
    return 1;
}

/// Replaces the core's reader of line tables.
void __wrap_vgModuleLocal_read_debuginfo_dwarf3(DebugInfo* object, Slice info, Slice /*types*/,
                                                Slice /*abbreviations*/, Slice /*lines*/,
                                                Slice /*strings*/, Slice shared_strings,
                                                Slice /*line_strings*/) {
    add_object(
        object, info.image, shared_strings.image,
        {opened_files->identity_of(info.image), opened_files->identity_of(shared_strings.image)});
}

/// Disables the core's reader of inlined calls and variables. The calls have been read by now, and
/// variables are read only for an inspection.
void __wrap_vgModuleLocal_new_dwarf3_reader() {}

}  // extern "C"

}  // namespace heapscope::tool::debug_info
