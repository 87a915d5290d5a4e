// The recorder's symbols, from the core's debug information.
#include "heapscope/base/text.h"
#include "heapscope/base/units.h"
#include "heapscope/recorder/host.h"
#include "heapscope/tool/debug_info/elf_file.h"
#include "heapscope/tool/debug_info/gaps.h"
#include "heapscope/tool/symbols.h"

namespace heapscope::host {
namespace {

/// The text of the element that starts with `tag`.
TextBuffer element(std::string_view xml, std::string_view tag) {
    TextBuffer text;
    const std::size_t at = xml.find(tag);
    if (at == std::string_view::npos) {
        return text;
    }
    xml = without_first(xml, at + tag.size());
    for (std::string_view rest = take_until(xml, '<'); !rest.empty();) {
        text << take_until(rest, '&');
        if (consume(rest, "lt;")) {
            text << '<';
        } else if (consume(rest, "gt;")) {
            text << '>';
        } else if (consume(rest, "amp;")) {
            text << '&';
        }
    }
    return text;
}

/// A coroutine's first function returns to the first byte of this, so that no call precedes it.
bool returns_to_context_start(DiEpoch epoch, Addr address) {
    const HChar* name = nullptr;
    return VG_(get_fnname_if_entry)(epoch, address + 1, &name) != 0 &&
           std::string_view(name) == "__start_context";
}

}  // namespace

// The core tells of inlined calls only as text, and only its XML form is unambiguous.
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
    const Bool was_xml = std::exchange(VG_(clo_xml), Bool{True});
    InlIPCursor* cursor = VG_(new_IIPC)(epoch, address);
    do {
        const std::string_view xml = VG_(describe_IP)(epoch, address, cursor);
        const TextBuffer function = element(xml, "<fn>");
        TextBuffer path = element(xml, "<file>");
        if (const TextBuffer folder = element(xml, "<dir>");
            !folder.empty() && !path.view().starts_with('/')) {
            path = TextBuffer::of(folder, '/', path);
        }
        const auto line =
            static_cast<std::uint32_t>(parse_count(element(xml, "<line>").view()).value_or(0));
        if (function.empty() && returns_to_context_start(epoch, address)) {
            sink.location("__start_context", {}, 0);
        } else {
            sink.location(function.view(), path.view(), line);
        }
    } while (VG_(next_IIPC)(cursor) != 0);
    VG_(delete_IIPC)(cursor);
    VG_(clo_xml) = was_xml;
}

}  // namespace heapscope::host
