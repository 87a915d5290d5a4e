// Finds the blocks from before an attach in glibc's memory, so that the scan can pass through them.
//
//     heap:     | header  block | header  free | header  block | header  top |
//     mapping:  | header  one large block                                    |
//
// A header has the size of its chunk, and says whether the chunk before it is in use. A thread may
// have been stopped half way through `malloc`, so each header is checked. From the first that is
// wrong, the rest of its heap is left for the caller to treat as a root.
#pragma once

#include "heapscope/inspect/holders/root_memory.h"

namespace heapscope::inspect {

class GlibcChunks final : public BlockSource {
public:
    /// `known` has the blocks that the host knows of. Large blocks are sought in `mappings`.
    GlibcChunks(const Survey& survey, std::span<const RootMemory::Mapped> mappings,
                BlockIndex& known, ProgramMemory& memory);

    /// The host's blocks, and then the others with the site `preexisting`. Those include the small
    /// free chunks that glibc keeps in caches, since their headers say that they are in use.
    void for_each_block(recorder::PageMap& page_map, BlockVisitor& visitor) const override;

    /// The parts of heaps that the last `for_each_block` could not divide into chunks.
    std::span<const AddressRange> undivided() const { return undivided_; }

private:
    struct Heap {
        /// All that is mapped of it.
        AddressRange range;
        /// From the first chunk to the end of the last.
        AddressRange chunks;
    };

    void add_arena_heap(AddressRange heap);
    void add_mapped_chunks(AddressRange range);
    /// Visits the heap's blocks, and returns the address up to which its chunks could be parsed.
    std::uintptr_t walk(const Heap& heap, BlockVisitor& visitor) const;
    bool is_thread_cache(AddressRange block) const;

    const Process& process_;
    BlockIndex& known_;
    ProgramMemory& memory_;
    Vector<Heap> heaps_;
    Vector<AddressRange> mapped_blocks_;
    mutable Vector<AddressRange> undivided_;
};

/// Whether a block of `GlibcChunks` begins with a link of a cache's list. A live block does too
/// until the program writes its first word, so this is only good for one that nothing points to.
bool looks_cached(AddressRange block, BlockIndex& blocks, ProgramMemory& memory);

}  // namespace heapscope::inspect
