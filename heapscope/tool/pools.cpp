#include "heapscope/tool/pools.h"

#include "heapscope/tool/address_map.h"
#include "heapscope/tool/allocator.h"
#include "heapscope/tool/custom_blocks.h"
#include "heapscope/tool/session.h"
#include "heapscope/tool/xtree.h"

namespace heapscope::tool {
namespace {

using recorder::SiteId;

struct Chunk;

struct Pool {
    UWord flags;
    Chunk* first_chunk;
};

struct Anchor {
    Addr address;
    Pool* pool;
};

/// A pool's block. Chunks nest, as one pool may live in a block of another; siblings do not
/// overlap.
struct Chunk {
    Addr last_byte;
    Addr address;
    recorder::Block block;
    /// The site from which the chunk's bytes are subtracted while it lives.
    SiteId lender;
    Pool* pool;
    AddressMap<Chunk>* siblings;
    AddressMap<Chunk> children;
    Chunk* previous_in_pool;
    Chunk* next_in_pool;
};

constinit AddressMap<Anchor> anchors;
constinit AddressMap<Chunk> outermost_chunks;

Pool* pool_at(Addr anchor) {
    const Anchor* found = anchors.find(anchor);
    return found != nullptr ? found->pool : nullptr;
}

Addr last_byte_of(Addr address, SizeT size) {
    return address + std::max<SizeT>(size, 1) - 1;
}

Chunk* first_overlapping(const AddressMap<Chunk>& chunks, Addr address, SizeT size) {
    Chunk* chunk = chunks.at_or_after(address);
    return chunk != nullptr && chunk->address <= last_byte_of(address, size) ? chunk : nullptr;
}

Chunk* find_chunk(const Pool* pool, Addr address) {
    Chunk* chunk = first_overlapping(outermost_chunks, address, 1);
    while (chunk != nullptr && chunk->pool != pool) {
        chunk = first_overlapping(chunk->children, address, 1);
    }
    return chunk != nullptr && chunk->address == address ? chunk : nullptr;
}

void free_chunk(ThreadId thread, Chunk* chunk) {
    while (Chunk* child = chunk->children.at_or_after(0)) {
        free_chunk(thread, child);
    }
    if ((chunk->pool->flags & VALGRIND_MEMPOOL_AUTO_FREE) != 0) {
        free_custom_blocks_in(thread, chunk->address, chunk->block.bytes);
    }
    the_recorder->compound_event(true, [&](recorder::Accounts& accounts) {
        accounts.remove(chunk->block, is_temporary(thread, chunk->address));
        accounts.adjust(chunk->lender, static_cast<std::int64_t>(chunk->block.bytes));
    });
    xtree_freed(thread, chunk->block);

    Chunk* previous = chunk->previous_in_pool;
    (previous != nullptr ? previous->next_in_pool : chunk->pool->first_chunk) = chunk->next_in_pool;
    if (chunk->next_in_pool != nullptr) {
        chunk->next_in_pool->previous_in_pool = previous;
    }
    chunk->siblings->erase(chunk);
    has_pool_blocks = !outermost_chunks.empty();
}

void free_overlapping(ThreadId thread, const AddressMap<Chunk>& chunks, Addr address, SizeT size) {
    while (Chunk* chunk = first_overlapping(chunks, address, size)) {
        free_chunk(thread, chunk);
    }
}

void add_chunk(ThreadId thread, Pool* pool, Addr address, SizeT size, SiteId site) {
    // The lender is the site of the innermost enclosing block that is charged to one.
    const HeapBlock arena = the_heap->find_containing(address);
    SiteId lender =
        arena && address + size <= arena.address + arena.size ? *arena.site : SiteId::ignored;
    AddressMap<Chunk>* siblings = &outermost_chunks;
    for (Chunk* outer = nullptr; (outer = first_overlapping(*siblings, address, size)) != nullptr &&
                                 outer->pool != pool && outer->address <= address &&
                                 outer->last_byte >= last_byte_of(address, size);) {
        if (outer->block.site != SiteId::ignored) {
            lender = outer->block.site;
        }
        siblings = &outer->children;
    }
    // What lay there is gone, even if the pool has not said so.
    free_overlapping(thread, *siblings, address, size);
    if (site == SiteId::ignored || (site == SiteId::unrecorded && recorder::is_recorded(lender))) {
        site = lender = SiteId::ignored;
    }

    const recorder::Block block{site, the_recorder->accounts().stamp_for(site), size,
                                the_options->heap_admin};
    Chunk* chunk = siblings->insert({last_byte_of(address, size),
                                     address,
                                     block,
                                     lender,
                                     pool,
                                     siblings,
                                     {},
                                     nullptr,
                                     pool->first_chunk});
    if (pool->first_chunk != nullptr) {
        pool->first_chunk->previous_in_pool = chunk;
    }
    pool->first_chunk = chunk;
    has_pool_blocks = true;
    the_mappings->give_to_allocator(address);
    the_recorder->compound_event(false, [&](recorder::Accounts& accounts) {
        accounts.adjust(lender, -static_cast<std::int64_t>(size));
        accounts.add(block);
    });
    xtree_allocated(block);
}

/// The chunk keeps its site.
void move_chunk(ThreadId thread, Chunk* chunk, Addr address, SizeT size) {
    Pool* pool = chunk->pool;
    const SiteId site = chunk->block.site;
    const UWord flags = std::exchange(pool->flags, 0);
    free_chunk(thread, chunk);
    pool->flags = flags;
    add_chunk(thread, pool, address, size, site);
}

}  // namespace

void create_pool(Addr anchor, UWord flags) {
    if (!pool_exists(anchor)) {
        anchors.insert({anchor, new (VG_(malloc)("heapscope", sizeof(Pool))) Pool{flags, nullptr}});
    }
}

void destroy_pool(ThreadId thread, Addr anchor) {
    if (Pool* pool = pool_at(anchor)) {
        while (pool->first_chunk != nullptr) {
            free_chunk(thread, pool->first_chunk);
        }
        anchors.erase(anchors.find(anchor));
        VG_(free)(pool);
    }
}

void move_pool(Addr anchor, Addr new_anchor) {
    if (Pool* pool = pool_at(anchor); pool != nullptr && !pool_exists(new_anchor)) {
        anchors.erase(anchors.find(anchor));
        anchors.insert({new_anchor, pool});
    }
}

bool pool_exists(Addr anchor) {
    return pool_at(anchor) != nullptr;
}

void pool_block_allocated(ThreadId thread, Addr anchor, Addr address, SizeT size) {
    Pool* pool = pool_at(anchor);
    if (pool == nullptr || !is_plausible_block(address, size)) {
        return;
    }
    // A metapool's blocks are only arenas, for blocks that are counted as custom ones.
    const bool counted = (pool->flags & VALGRIND_MEMPOOL_METAPOOL) == 0;
    add_chunk(thread, pool, address, size,
              counted ? site_for_new_block(thread, address) : SiteId::ignored);
}

void pool_block_freed(ThreadId thread, Addr anchor, Addr address) {
    if (Chunk* chunk = find_chunk(pool_at(anchor), address)) {
        free_chunk(thread, chunk);
    }
}

void pool_block_changed(ThreadId thread, Addr anchor, Addr address, Addr new_address, SizeT size) {
    Chunk* chunk = find_chunk(pool_at(anchor), address);
    if (chunk != nullptr && is_plausible_block(new_address, size)) {
        move_chunk(thread, chunk, new_address, size);
    }
}

void trim_pool(ThreadId thread, Addr anchor, Addr address, SizeT size) {
    Pool* pool = pool_at(anchor);
    if (pool == nullptr || address + size < address) {
        return;
    }
    // Collect addresses instead of pointers, because freeing a chunk may free others.
    Vector<Addr> starts;
    for (const Chunk* chunk = pool->first_chunk; chunk != nullptr; chunk = chunk->next_in_pool) {
        if (chunk->address < address || chunk->last_byte >= address + size) {
            starts.push_back(chunk->address);
        }
    }
    for (const Addr start : starts) {
        Chunk* chunk = find_chunk(pool, start);
        if (chunk == nullptr) {
            continue;
        }
        const Addr begin = std::max(start, address);
        const Addr end = std::min<Addr>(start + chunk->block.bytes, address + size);
        if (begin < end) {
            move_chunk(thread, chunk, begin, end - begin);
        } else {
            free_chunk(thread, chunk);
        }
    }
}

void visit_pool_blocks(inspect::BlockVisitor& visitor) {
    for (const Chunk* chunk = outermost_chunks.at_or_after(0); chunk != nullptr;
         chunk = outermost_chunks.at_or_after(chunk->last_byte + 1)) {
        if (chunk->block.site != SiteId::ignored && !the_heap->find_containing(chunk->address)) {
            visitor.visit(
                {{chunk->address, chunk->address + chunk->block.bytes}, chunk->block.site});
        }
    }
}

bool is_in_pool_block(Addr address) {
    const Chunk* chunk = first_overlapping(outermost_chunks, address, 1);
    return chunk != nullptr && chunk->block.site != SiteId::ignored;
}

void free_pool_blocks_in(ThreadId thread, Addr address, SizeT size) {
    free_overlapping(thread, outermost_chunks, address, size);
}

}  // namespace heapscope::tool
