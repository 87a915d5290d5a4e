#include "heapscope/tool/symbols.h"

#include "heapscope/base/text.h"
#include "heapscope/tool/core.h"

namespace heapscope::tool {
namespace {

/// The core finds an object only by its `.text`, but code may lie in any section beside that.
const DebugInfo* object_in_same_mapping(Addr address) {
    const NSegment* mapping = VG_(am_find_nsegment)(address);
    if (mapping == nullptr || mapping->kind != SkFileC) {
        return nullptr;
    }
    for (const DebugInfo* object = nullptr; (object = VG_(next_DebugInfo)(object)) != nullptr;) {
        const Addr start = VG_(DebugInfo_get_text_avma)(object);
        const NSegment* text = VG_(am_find_nsegment)(start);
        if (text != nullptr && text->dev == mapping->dev && text->ino == mapping->ino &&
            text->start - static_cast<Addr>(text->offset) ==
                mapping->start - static_cast<Addr>(mapping->offset)) {
            // The list also holds the objects that the core failed to read.
            return VG_(find_DebugInfo)(VG_(current_DiEpoch)(), start);
        }
    }
    return nullptr;
}

}  // namespace

LoadedObject object_at(Addr address) {
    const DiEpoch epoch = VG_(current_DiEpoch)();
    const DebugInfo* object = VG_(find_DebugInfo)(epoch, address);
    object = object != nullptr ? object : object_in_same_mapping(address);
    if (object != nullptr) {
        return {VG_(DebugInfo_get_filename)(object),
                static_cast<Addr>(VG_(DebugInfo_get_text_bias)(object))};
    }
    const HChar* path = nullptr;
    return {VG_(get_objname)(epoch, address, &path) != 0 ? path : "", 0, false};
}

TextBuffer rust_name_at(Addr address) {
    const HChar* name = nullptr;
    if (VG_(get_fnname_raw)(VG_(current_DiEpoch)(), address, &name) == 0) {
        return {};
    }
    const std::size_t ending = std::string_view(name).rfind(".llvm.");
    if (ending == std::string_view::npos) {
        return {};
    }
    TextBuffer symbol = TextBuffer::of(first_chars(name, ending));
    VG_(demangle)(True, False, symbol.c_str(), &name);
    return TextBuffer::of(name);
}

Addr find_function(Addr neighbour, std::string_view symbol) {
    const DebugInfo* object = VG_(find_DebugInfo)(VG_(current_DiEpoch)(), neighbour);
    for (Int i = 0; object != nullptr && i < VG_(DebugInfo_syms_howmany)(object); ++i) {
        SymbolAddresses addresses{};
        const HChar* name = nullptr;
        const HChar** aliases = nullptr;
        VG_(DebugInfo_syms_getidx)
        (object, i, &addresses, nullptr, &name, &aliases, nullptr, nullptr, nullptr);
        while (name != nullptr && name != symbol) {
            name = aliases != nullptr ? *aliases++ : nullptr;
        }
        if (name != nullptr) {
            return addresses.main;
        }
    }
    return 0;
}

}  // namespace heapscope::tool
