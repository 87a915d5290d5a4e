#include "heapscope/inspect/arena_heaps.h"

#include "heapscope/inspect/read_memory.h"

namespace heapscope::inspect {
namespace {

bool is_plausible(const ArenaHeapHeader& header, std::uintptr_t room) {
    constexpr std::uintptr_t most_header_bytes = 128;
    const std::uintptr_t arena_offset = header.arena % arena_heap_bytes;
    return arena_offset >= sizeof header && arena_offset <= most_header_bytes &&
           header.previous_heap % arena_heap_bytes == 0 && header.used_bytes != 0 &&
           (header.used_bytes | header.accessible_bytes) % host::page_bytes() == 0 &&
           header.used_bytes <= header.accessible_bytes &&
           header.accessible_bytes <= std::min(room, arena_heap_bytes);
}

}  // namespace

Vector<AddressRange> find_arena_heaps(std::span<const Region> regions,
                                      recorder::PageMap& page_map) {
    Vector<AddressRange> heaps;
    for (const Region& region : regions) {
        if (region.kind != Region::Kind::anonymous || !region.is_writable ||
            region.anonymous_bytes == 0 || region.has_fault_handler) {
            continue;
        }
        const AddressRange aligned = region.range.widened_to(arena_heap_bytes);
        for (std::uintptr_t begin = aligned.begin; begin < aligned.end; begin += arena_heap_bytes) {
            // Only a page that is in use is read, so that none is brought into memory.
            const auto read_header = [&](std::uintptr_t /*page*/, auto /*entry*/) {
                ArenaHeapHeader header{};
                read_memory(begin, {reinterpret_cast<std::uint8_t*>(&header), sizeof header});
                if (is_plausible(header, region.range.end - begin)) {
                    heaps.push_back({begin, begin + header.accessible_bytes});
                }
            };
            if (region.range.contains(begin)) {
                page_map.for_each_page({begin, begin + 1}, read_header);
            }
        }
    }
    return heaps;
}

}  // namespace heapscope::inspect
