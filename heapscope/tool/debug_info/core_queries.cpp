// Answers the core's own questions about lines, for its xtree files and the stacks that it prints.
// Its tables of lines are empty. The linker's --wrap sends its callers here.
#include "heapscope/base/text.h"
#include "heapscope/tool/debug_info/objects.h"
#include "heapscope/tool/session.h"

namespace heapscope::tool::debug_info {
namespace {

/// The core's `InlIPCursor`: which of an address's locations is meant. Null stands for the first.
struct Level {
    std::size_t index;
    std::size_t count;
};

constinit HChar* description = nullptr;

/// With no cursor, the core pairs the innermost line with the function that holds the code.
std::optional<Location> location_at(DiEpoch epoch, Addr address, const Level* level) {
    const Vector<Location> locations = locations_at(epoch, address);
    const std::size_t index = level != nullptr ? level->index : 0;
    if (index >= locations.size()) {
        return std::nullopt;
    }
    Location location = locations[index];
    location.inlined_function = level != nullptr ? location.inlined_function : nullptr;
    return location;
}

/// What `--fullpath-after` leaves of a folder.
std::string_view shown_folder(std::string_view folder) {
    if (the_options->full_path_after.empty()) {
        return {};
    }
    for (const std::string_view marker : the_options->full_path_after) {
        if (const std::size_t at = folder.find(marker); at != std::string_view::npos) {
            folder = without_first(folder, at + marker.size());
            break;
        }
    }
    consume(folder, "./");
    return folder;
}

}  // namespace

extern "C" {

const HChar* __real_vgPlain_describe_IP(DiEpoch epoch, Addr address, const Level* level);
Bool __real_vgPlain_get_fnname_no_cxx_demangle(DiEpoch epoch, Addr address, const HChar** name,
                                               const Level* level);

Level* __wrap_vgPlain_new_IIPC(DiEpoch epoch, Addr address) {
    return new (VG_(malloc)("heapscope.level", sizeof(Level)))
        Level{0, locations_at(epoch, address).size()};
}

Bool __wrap_vgPlain_next_IIPC(Level* level) {
    return level != nullptr && ++level->index < level->count ? True : False;
}

void __wrap_vgPlain_delete_IIPC(Level* level) {
    VG_(free)(level);
}

const HChar* __wrap_vgPlain_describe_IP(DiEpoch epoch, Addr address, const Level* level) {
    const std::optional<Location> location = location_at(epoch, address, level);
    if (!location) {
        return __real_vgPlain_describe_IP(epoch, address, nullptr);
    }
    const char* function = function_of(epoch, address, *location);
    const std::string_view folder = shown_folder(location->folder);
    TextBuffer text =
        TextBuffer::of("0x", Hex{address}, ": ", function != nullptr ? function : "???", " (",
                       folder, folder.empty() ? "" : "/", location->file, ':', location->line, ')');
    VG_(free)(description);
    description = VG_(strdup)("heapscope.description", text.c_str());
    return description;
}

/// Suppressions are matched with this.
Bool __wrap_vgPlain_get_fnname_no_cxx_demangle(DiEpoch epoch, Addr address, const HChar** name,
                                               const Level* level) {
    const std::optional<Location> location = location_at(epoch, address, level);
    if (!location || location->inlined_function == nullptr) {
        return __real_vgPlain_get_fnname_no_cxx_demangle(epoch, address, name, nullptr);
    }
    *name = location->inlined_function;
    return True;
}

Bool __wrap_vgPlain_get_filename_linenum(DiEpoch epoch, Addr address, const HChar** file,
                                         const HChar** folder, UInt* line) {
    const std::optional<Location> location = location_at(epoch, address, nullptr);
    *file = location ? location->file : "";
    if (folder != nullptr) {
        *folder = location ? location->folder : "";
    }
    *line = location ? location->line : 0;
    return location ? True : False;
}

Bool __wrap_vgPlain_get_filename(DiEpoch epoch, Addr address, const HChar** file) {
    UInt line = 0;
    return __wrap_vgPlain_get_filename_linenum(epoch, address, file, nullptr, &line);
}

Bool __wrap_vgPlain_get_linenum(DiEpoch epoch, Addr address, UInt* line) {
    const HChar* file = nullptr;
    return __wrap_vgPlain_get_filename_linenum(epoch, address, &file, nullptr, line);
}

}  // extern "C"

}  // namespace heapscope::tool::debug_info
