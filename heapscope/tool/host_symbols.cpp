// The recorder's symbols, from the core's symbol tables and the tool's source maps.
#include "heapscope/recorder/host.h"
#include "heapscope/recorder/stacks/frames.h"
#include "heapscope/tool/debug_info/elf_file.h"
#include "heapscope/tool/debug_info/gaps.h"
#include "heapscope/tool/debug_info/objects.h"
#include "heapscope/tool/symbols.h"

namespace heapscope::host {
namespace {

/// A coroutine's first function returns to the very first byte of a function of glibc's, so the
/// byte before, which stands for the call, has no name. Returns that function's name, or else
/// nothing.
std::string_view context_start_after(DiEpoch epoch, Addr address) {
    const HChar* name = nullptr;
    const bool is_entry = VG_(get_fnname_if_entry)(epoch, address + 1, &name) != 0;
    return is_entry && recorder::is_context_start(name) ? name : "";
}

}  // namespace

void describe_code(std::uintptr_t address, SymbolSink& sink) {
    const tool::LoadedObject object = tool::object_at(address);
    // Generated code may lie in a file too, and a stray frame in data. Neither has symbols to miss.
    if (!object.is_read && VG_(am_is_valid_for_client)(address, 1, VKI_PROT_EXEC) != 0 &&
        tool::debug_info::is_elf_file(object.path)) {
        tool::debug_info::note_gap(object.path, tool::debug_info::Gap::unreadable);
    }
    sink.object(object.path, object.bias);
    sink.rust_name(tool::rust_name_at(address).view());
    const DiEpoch epoch = VG_(current_DiEpoch)();
    Vector<tool::debug_info::Location> locations = tool::debug_info::locations_at(epoch, address);
    locations.grow_to(1, {nullptr, "", "", 0});
    for (const tool::debug_info::Location& location : locations) {
        const char* name = tool::debug_info::function_of(epoch, address, location);
        const TextBuffer function = TextBuffer::of(name != nullptr ? name : "");
        const std::string_view start = function.empty() ? context_start_after(epoch, address) : "";
        if (!start.empty()) {
            sink.location(start, {}, 0);
        } else {
            const TextBuffer path = tool::debug_info::join_path(location.folder, location.file);
            sink.location(function.view(), path.view(), location.line);
        }
    }
}

}  // namespace heapscope::host
