#include "heapscope/inspect/holders/glibc_chunks.h"

#include "heapscope/inspect/arena_heaps.h"

namespace heapscope::inspect {
namespace {

// A header is two words: the size of the chunk before if that is free, and the chunk's own size
// with these flags. A block in a heap also has the first word of the next header.
constexpr std::uintptr_t header_bytes = 2 * word_bytes;
constexpr std::uintptr_t previous_in_use = 1;
constexpr std::uintptr_t is_mapped = 2;
constexpr std::uintptr_t all_flags = 7;
constexpr std::uintptr_t smallest_chunk_bytes = 2 * header_bytes;

/// `malloc_state`, which comes before the chunks in an arena's first heap.
constexpr std::uintptr_t arena_record_bytes = 2208;

// A thread's cache has a count of two bytes for each of its lists, and then the lists' heads.
constexpr std::uintptr_t cache_lists = 64;
constexpr std::uintptr_t cache_counts_bytes = 2 * cache_lists;
constexpr std::uintptr_t cache_bytes = cache_counts_bytes + cache_lists * word_bytes;

}  // namespace

GlibcChunks::GlibcChunks(const Survey& survey, std::span<const RootMemory::Mapped> mappings,
                         BlockIndex& known, ProgramMemory& memory)
    : process_(survey.program.process), known_(known), memory_(memory) {
    for (const Region& region : survey.regions) {
        if (region.kind != Region::Kind::program_break) {
            continue;
        }
        if (!heaps_.empty() && heaps_.back().range.end == region.range.begin) {
            // A fork or `mprotect` splits the main heap into several regions.
            heaps_.back().range.end = heaps_.back().chunks.end = region.range.end;
        } else {
            heaps_.push_back({region.range, region.range});
        }
    }
    for (const AddressRange heap : survey.arena_heaps) {
        add_arena_heap(heap);
    }
    std::ranges::sort(heaps_, {}, [](const auto& heap) { return heap.range.begin; });
    for (const RootMemory::Mapped& mapping : mappings) {
        const Region* region = item_at(survey.regions, mapping.range.begin);
        if (mapping.mapper.site == recorder::SiteId::ignored && region != nullptr &&
            region->kind == Region::Kind::anonymous) {
            add_mapped_chunks(mapping.range);
        }
    }
}

void GlibcChunks::add_arena_heap(AddressRange heap) {
    const std::uintptr_t arena = memory_.word_at(heap.begin + offsetof(ArenaHeapHeader, arena));
    const std::uintptr_t used = memory_.word_at(heap.begin + offsetof(ArenaHeapHeader, used_bytes));
    const std::uintptr_t first =
        heap.begin + arena % arena_heap_bytes + (heap.contains(arena) ? arena_record_bytes : 0);
    heaps_.push_back({heap, {first, heap.begin + used}});
}

void GlibcChunks::add_mapped_chunks(AddressRange range) {
    const std::uintptr_t page_bytes = host::page_bytes();
    range.begin = AddressRange{0, range.begin}.widened_to(page_bytes).end;
    while (memory_.skip_to_readable(range)) {
        const std::uintptr_t size = memory_.word_at(range.begin + word_bytes) - is_mapped;
        if (size != 0 && size % page_bytes == 0 && size <= range.size() &&
            memory_.word_at(range.begin) == 0) {
            mapped_blocks_.push_back({range.begin + header_bytes, range.begin + size});
            range.begin += size;
        } else {
            range.begin += page_bytes;
        }
    }
}

/// Recognises a thread's tcache. It is left out, because it points to freed chunks, whose stale
/// pointers must not seem to be the thread's.
bool GlibcChunks::is_thread_cache(AddressRange block) const {
    if (block.size() != cache_bytes + word_bytes) {
        return false;
    }
    for (std::uintptr_t list = 0; list < cache_lists; ++list) {
        const std::uintptr_t head =
            memory_.word_at(block.begin + cache_counts_bytes + list * word_bytes);
        const std::uintptr_t counts = memory_.word_at(block.begin + (2 * list & -word_bytes));
        const auto count = static_cast<std::uint16_t>(counts >> 2 * list % word_bytes * 8);
        const std::uintptr_t chunk_bytes = smallest_chunk_bytes + list * header_bytes;
        if (count == 0 ? head != 0
                       : (memory_.word_at(head - word_bytes) & ~all_flags) != chunk_bytes) {
            return false;
        }
    }
    return true;
}

std::uintptr_t GlibcChunks::walk(const Heap& heap, BlockVisitor& visitor) const {
    std::uintptr_t chunk = heap.chunks.begin;
    std::uintptr_t head = memory_.word_at(chunk + word_bytes);
    if (!heap.range.contains(chunk) || heap.chunks.empty() || (head & previous_in_use) == 0) {
        return heap.range.begin;
    }
    for (;;) {
        const std::uintptr_t size = head & ~all_flags;
        if (size < smallest_chunk_bytes || size % header_bytes != 0 || (head & is_mapped) != 0) {
            return chunk;
        }
        // The last chunk is the top, which is free.
        if (size == heap.chunks.end - chunk) {
            return heap.range.end;
        }
        if (size >= std::min(heap.chunks.end, heap.range.end) - chunk) {
            return chunk;
        }
        const AddressRange block{chunk + header_bytes, chunk + size + word_bytes};
        head = memory_.word_at(block.end);
        if ((head & previous_in_use) == 0) {
            if (memory_.word_at(chunk + size) != size) {
                return chunk;
            }
        } else if (known_.find(block.begin) == no_block && !is_thread_cache(block)) {
            // Blocks must not overlap, and a known block can lie inside this chunk if its free was
            // not intercepted.
            known_.for_each_gap(block, [&](AddressRange gap) {
                visitor.visit({gap, recorder::SiteId::preexisting, format::CallerTag::unknown});
            });
        }
        chunk += size;
    }
}

void GlibcChunks::for_each_block(recorder::PageMap& page_map, BlockVisitor& visitor) const {
    process_.for_each_block(page_map, visitor);
    undivided_.clear();
    for (const Heap& heap : heaps_) {
        undivided_.push_back({walk(heap, visitor), heap.range.end});
    }
    for (const AddressRange block : mapped_blocks_) {
        visitor.visit({block, recorder::SiteId::preexisting, format::CallerTag::unknown});
    }
}

// glibc's safe-linking XORs a link with its own address shifted by 12 bits, whatever the page size.
// A link is null, or points to the block or the header of another chunk of the same size.
bool looks_cached(AddressRange block, BlockIndex& blocks, ProgramMemory& memory) {
    const std::uintptr_t link = memory.word_at(block.begin) ^ block.begin >> 12;
    const auto begins_equal_block = [&](std::uintptr_t address) {
        const BlockNumber next = blocks.find(address);
        return next != no_block &&
               blocks.range_of(next) == AddressRange{address, address + block.size()};
    };
    return link == 0 || begins_equal_block(link) || begins_equal_block(link + header_bytes);
}

}  // namespace heapscope::inspect
