#include "heapscope/tool/unseen_allocators.h"

#include "heapscope/base/text.h"
#include "heapscope/tool/core.h"
#include "heapscope/tool/session.h"
#include "heapscope/tool/symbols.h"

namespace heapscope::tool {
namespace {

struct Watch {
    /// The objects whose symbols have been searched, keyed by their record in the core and their
    /// load address.
    WordMap<bool> searched;
    WordMap<bool> entries;
    bool has_warned = false;
};

constinit Immortal<Watch> watch;

bool is_allocation_function(const char* symbol) {
    constexpr std::string_view prefixes[] = {"mi_heap_",  "mi_theap_", "mi_", "scalable_aligned_",
                                             "scalable_", "tc_",       "je_", "_rjem_"};
    constexpr std::string_view verbs[] = {"malloc",  "zalloc",   "calloc",
                                          "realloc", "memalign", "posix_memalign"};
    // Nearly every name differs in its first two letters, which saves finding its length.
    const auto begins_like = [&](std::string_view other) {
        return other[0] == symbol[0] && other[1] == symbol[1];
    };
    if (!begins_like("mallocx") && std::ranges::none_of(prefixes, begins_like)) {
        return false;
    }
    std::string_view name = symbol;
    return name == "mallocx" ||
           (std::ranges::any_of(prefixes, [&](auto prefix) { return consume(name, prefix); }) &&
            std::ranges::any_of(verbs, [&](auto verb) { return consume(name, verb); }) &&
            (name.size() <= 1 || name == "_small" ||
             name.find("_aligned") != std::string_view::npos));
}

/// The core reads a file once, and so replaces nothing in a second copy of it.
bool is_in_second_c_library(Addr address) {
    const NSegment* mapping = VG_(am_find_nsegment)(address);
    const HChar* path = mapping != nullptr ? VG_(am_get_filename)(mapping) : nullptr;
    return path != nullptr &&
           (base_name(path).starts_with("libc.so") || base_name(path).starts_with("libc-2.")) &&
           !object_at(address).is_read;
}

void search(const DebugInfo* object) {
    const std::uint64_t key =
        mix_hash(reinterpret_cast<Addr>(object), VG_(DebugInfo_get_text_avma)(object));
    if (std::exchange(watch->searched[key], true)) {
        return;
    }
    for (Int i = 0, count = VG_(DebugInfo_syms_howmany)(object); i < count; ++i) {
        SymbolAddresses addresses{};
        const HChar* name = nullptr;
        VG_(DebugInfo_syms_getidx)
        (object, i, &addresses, nullptr, &name, nullptr, nullptr, nullptr, nullptr);
        if (is_allocation_function(name)) {
            watch->entries[addresses.main] = true;
        }
    }
}

void warn(std::string_view message) {
    watch->has_warned = true;
    the_recorder->warn("uncounted-allocator", message);
}

}  // namespace

void start_watching_allocators() {
    watch.create();
}

void watch_for_unseen_allocator(const VexGuestExtents& code) {
    if (watch->has_warned || the_options->pages_as_heap || !the_options->heap) {
        return;
    }
    const DiEpoch epoch = VG_(current_DiEpoch)();
    for (const Addr start : std::span(code.base, code.n_used)) {
        const DebugInfo* object = VG_(find_DebugInfo)(epoch, start);
        if (object == nullptr && is_in_second_c_library(start)) {
            warn(
                "the program runs a second copy of the C library, as after dlmopen "
                "or with LD_AUDIT, whose blocks are not counted. Use dlopen, or "
                "pass --pages-as-heap=yes.");
            return;
        }
        if (object == nullptr) {
            continue;
        }
        search(object);
        // The name is checked again, since other code may have come to that address.
        const HChar* name = nullptr;
        if (watch->entries.find(start) != nullptr &&
            VG_(get_fnname_if_entry)(epoch, start, &name) != 0 && is_allocation_function(name)) {
            warn(TextBuffer::of("the program calls ", name, " in ",
                                OneLine{VG_(DebugInfo_get_filename)(object)},
                                ", whose blocks are not counted. Link that allocator "
                                "as a shared library if it is not one, or pass "
                                "--pages-as-heap=yes.")
                     .view());
            return;
        }
    }
}

}  // namespace heapscope::tool
