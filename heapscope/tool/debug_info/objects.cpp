#include "heapscope/tool/debug_info/objects.h"

#include "heapscope/tool/debug_info/deferred_dwarf.h"
#include "heapscope/tool/debug_info/loading.h"

namespace heapscope::tool::debug_info {
namespace {

/// The most DWARF to defer in all, uncompressed, since it is kept in memory. The C library has 8
/// MiB.
constexpr std::uint64_t most_deferred_bytes = std::uint64_t{32} << 20;

struct Object {
    Object(const DebugInfo* object, const ElfFile& elf, Object* others)
        : key(object), next(others), map(object, elf) {}

    const DebugInfo* key;
    Object* next;
    SourceMap map;
    DwarfOrigin origin;
    std::optional<DeferredDwarf> deferred;
    std::uint64_t deferred_bytes = 0;
};

/// This is a linked list, which needs no construction, because the core reads the first objects
/// before the tool starts.
constinit Object* objects = nullptr;

/// The memory that it takes to defer a file, or 0 if the file is to be read now. A separate debug
/// file usually belongs to a system library, of which a run names a few functions or none.
std::uint64_t bytes_to_defer(const ElfFile& elf, const ElfFile& shared_elf) {
    const auto own = SectionCopies::bytes_needed(elf);
    const auto shared = SectionCopies::bytes_needed(shared_elf);
    if (!elf.is_separate_debug_file() || !own || !shared) {
        return 0;
    }
    std::uint64_t total = *own + *shared;
    for (const Object* object = objects; object != nullptr; object = object->next) {
        total += object->deferred_bytes;
    }
    return total <= most_deferred_bytes ? *own + *shared : 0;
}

Object* find_object(DebugInfo* key) {
    if (key == nullptr) {
        return nullptr;
    }
    load_object(key);
    Object* object = objects;
    while (object != nullptr && object->key != key) {
        object = object->next;
    }
    return object;
}

}  // namespace

void forget_discarded_objects(const DebugInfo* new_object) {
    WordMap<bool> is_kept;
    for (const DebugInfo* each = nullptr; (each = VG_(next_DebugInfo)(each)) != nullptr;) {
        is_kept[reinterpret_cast<Addr>(each)] = each != new_object;
    }
    for (Object** link = &objects; *link != nullptr;) {
        if (is_kept[reinterpret_cast<Addr>((*link)->key)]) {
            link = &(*link)->next;
        } else {
            Object* discarded = std::exchange(*link, (*link)->next);
            discarded->~Object();
            VG_(free)(discarded);
        }
    }
}

void add_object(const DebugInfo* object, DiImage* image, DiImage* shared_image,
                DwarfOrigin origin) {
    const ElfFile elf(image);
    const ElfFile shared_elf(shared_image);
    objects = new (VG_(malloc)("heapscope.object", sizeof(Object))) Object(object, elf, objects);
    Object& added = *objects;
    added.origin = std::move(origin);
    added.deferred_bytes = bytes_to_defer(elf, shared_elf);
    if (added.deferred_bytes != 0) {
        added.deferred.emplace(object, elf, shared_elf, added.map);
        return;
    }
    Reader reader(object, elf, shared_elf, added.map);
    for (const Unit& unit : reader.units()) {
        reader.read(unit);
    }
}

std::pair<SourceMap*, DwarfOrigin*> dwarf_of(DebugInfo* object) {
    Object* found = find_object(object);
    if (found == nullptr) {
        return {};
    }
    return {&found->map, &found->origin};
}

Vector<Location> locations_at(DiEpoch epoch, Addr address) {
    Object* object = find_object(VG_(find_DebugInfo)(epoch, address));
    if (object == nullptr) {
        return {};
    }
    const std::uint32_t offset = object->map.offset_of(address);
    if (object->deferred) {
        object->deferred->read_units_at(offset);
    }
    return object->map.locations_at(offset);
}

const char* function_of(DiEpoch epoch, Addr address, const Location& location) {
    const HChar* name = location.inlined_function;
    const auto look_up = VG_(clo_sym_offsets) != 0 ? VG_(get_fnname_w_offset) : VG_(get_fnname);
    return name != nullptr || look_up(epoch, address, &name) != 0 ? name : nullptr;
}

}  // namespace heapscope::tool::debug_info
