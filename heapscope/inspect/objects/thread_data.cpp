#include "heapscope/inspect/objects/thread_data.h"

#include "heapscope/base/text.h"
#include "heapscope/inspect/objects/data_symbols.h"
#include "heapscope/inspect/thread_record.h"

namespace heapscope::inspect {
namespace {

// On x86 the thread's descriptor begins at the thread pointer, and static blocks lie below it.
// On arm64 it is the other way round.
#if defined(__x86_64__) || defined(__i386__)
constexpr bool is_known_platform = true;
constexpr bool has_blocks_below = true;
constexpr std::uintptr_t dtv_offset = word_bytes;
#else
#if defined(__aarch64__)
constexpr bool is_known_platform = true;
#else
constexpr bool is_known_platform = false;
#endif
constexpr bool has_blocks_below = false;
constexpr std::uintptr_t dtv_offset = 0;
#endif

/// Entry 0 has the DTV's generation instead of a block, and the one before it has its length.
constexpr std::uintptr_t dtv_entry_bytes = 2 * word_bytes;

/// The loader's list of modules is a chain of these, each followed by its slots.
struct SlotList {
    std::uintptr_t length;
    std::uintptr_t next;
};

struct Slot {
    std::uintptr_t generation;
    std::uintptr_t link_map;
};

/// The public start of the loader's record of an object.
struct LinkMap {
    std::uintptr_t bias;
    std::uintptr_t name;
    std::uintptr_t dynamic_section;
};

/// What differs between versions of glibc.
struct Layout {
    /// The address of the pointer to the first `SlotList`.
    std::uintptr_t slots = 0;
    /// Where a link map has the offset of its static block. A static executable without threads
    /// does not say, but has its own block in the DTV too.
    std::optional<DescribedField> static_offset;
};

std::uintptr_t word_at(std::uintptr_t address) {
    return ElfImage::of_memory().value_at<std::uintptr_t>(address).value_or(0);
}

bool may_be_glibc(const LoadedObject& object) {
    const std::string_view name = base_name(object.path);
    const bool is_linked_statically =
        object.find_segment(PT_TLS) != nullptr && !object.dynamic_value(DT_NEEDED);
    return name.starts_with("libc.so") || name.starts_with("libc-2.") ||
           name.starts_with("libpthread") || name.starts_with("ld-") || is_linked_statically;
}

Layout find_layout(const LoadedObjects& objects) {
    Layout layout;
    std::uintptr_t loader_state = 0;
    std::optional<DescribedField> slots;
    for (const LoadedObject& object : objects.all()) {
        if (!may_be_glibc(object)) {
            continue;
        }
        const Vector<std::uintptr_t> found =
            find_variables(object, {"_rtld_global", "_dl_tls_dtv_slotinfo_list",
                                    "_thread_db_rtld_global__dl_tls_dtv_slotinfo_list",
                                    "_thread_db_link_map_l_tls_offset"});
        loader_state = found[0] != 0 ? found[0] : loader_state;
        layout.slots = found[1] != 0 ? found[1] : layout.slots;
        if (found[3] != 0) {
            const ElfImage image = object.open();
            slots = image.value_at<DescribedField>(object.offset_in(image, found[2]));
            layout.static_offset =
                image.value_at<DescribedField>(object.offset_in(image, found[3]));
        }
    }
    if (loader_state != 0 && slots) {
        layout.slots = loader_state + slots->offset;
    }
    return layout;
}

/// Null if the link map is not that of a loaded object, as it may be during `dlclose`.
const LoadedObject* object_of(std::uintptr_t link_map, const LoadedObjects& objects) {
    const std::optional<LinkMap> fields = ElfImage::of_memory().value_at<LinkMap>(link_map);
    if (!fields) {
        return nullptr;
    }
    // A static executable has no dynamic section, but has its link map among its variables.
    const LoadedObject* object =
        objects.find(fields->dynamic_section != 0 ? fields->dynamic_section : link_map);
    return object != nullptr && object->bias == fields->bias ? object : nullptr;
}

}  // namespace

void ThreadData::read(const LoadedObjects& objects) {
    constexpr std::uintptr_t most_modules = UINT16_MAX;
    const Layout layout = is_known_platform ? find_layout(objects) : Layout{};
    if (layout.slots == 0) {
        return;
    }
    const ElfImage memory = ElfImage::of_memory();
    std::uintptr_t first_number = 0;
    for (std::uintptr_t address = word_at(layout.slots); address != 0;) {
        const SlotList list = memory.value_at<SlotList>(address).value_or(SlotList{});
        if (list.length == 0 || list.length > most_modules - first_number) {
            break;
        }
        const Vector<Slot> slots =
            memory.array_at<Slot>(address + sizeof list, static_cast<std::uint16_t>(list.length));
        for (std::size_t index = 0; index < slots.size(); ++index) {
            const auto [generation, link_map] = slots[index];
            const LoadedObject* object = link_map != 0 ? object_of(link_map, objects) : nullptr;
            if (const auto* segment = object != nullptr ? object->find_segment(PT_TLS) : nullptr) {
                const std::uintptr_t offset =
                    layout.static_offset ? word_at(link_map + layout.static_offset->offset) : 0;
                modules_.push_back({object, segment->p_memsz, first_number + index, generation,
                                    static_cast<std::intptr_t>(offset)});
            }
        }
        first_number += list.length;
        address = list.next;
    }
}

/// 0 if the thread has none.
std::uintptr_t ThreadData::block_of(const Module& module, std::uintptr_t thread_pointer) {
    constexpr std::uintptr_t unallocated = UINTPTR_MAX;
    if (module.offset > 0) {
        const auto offset = static_cast<std::uintptr_t>(module.offset);
        return has_blocks_below ? thread_pointer - offset : thread_pointer + offset;
    }
    const std::uintptr_t dtv = word_at(thread_pointer + dtv_offset);
    if (word_at(dtv) < module.generation || word_at(dtv - dtv_entry_bytes) < module.number) {
        return 0;
    }
    const std::uintptr_t block = word_at(dtv + module.number * dtv_entry_bytes);
    return block != unallocated ? block : 0;
}

Vector<DataArea> ThreadData::areas_of(std::uintptr_t thread_pointer) const {
    Vector<DataArea> areas;
    // On x86 a descriptor begins with its own address. A runtime may have set up something else.
    if (thread_pointer == 0 || modules_.empty() ||
        (has_blocks_below && word_at(thread_pointer) != thread_pointer)) {
        return areas;
    }
    for (const Module& module : modules_) {
        if (const std::uintptr_t block = block_of(module, thread_pointer); block != 0) {
            areas.push_back(
                {{block, block + module.bytes}, module.object->extent, module.object->path, true});
        }
    }
    return areas;
}

}  // namespace heapscope::inspect
