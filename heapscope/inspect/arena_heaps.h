#pragma once

#include "heapscope/inspect/regions.h"

namespace heapscope::inspect {

/// glibc reserves this much for each heap of a secondary arena, at a multiple of it.
inline constexpr std::uintptr_t arena_heap_bytes = (std::uintptr_t{8} << 20) * sizeof(long);

/// The record that begins such a heap.
struct ArenaHeapHeader {
    /// The arena lies right behind the same record in its first heap.
    std::uintptr_t arena;
    std::uintptr_t previous_heap;
    std::uintptr_t used_bytes;
    std::uintptr_t accessible_bytes;
};

/// The accessible part of each heap, lowest first. They are known by their headers, as the kernel
/// may join a heap and its neighbours into one region.
Vector<AddressRange> find_arena_heaps(std::span<const Region> regions, recorder::PageMap& page_map);

}  // namespace heapscope::inspect
