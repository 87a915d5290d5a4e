#include "heapscope/tool/allocator.h"

#include "heapscope/inspect/stale_pointers.h"
#include "heapscope/tool/core.h"
#include "heapscope/tool/new_failure.h"
#include "heapscope/tool/owners.h"
#include "heapscope/tool/pools.h"
#include "heapscope/tool/site_finder.h"
#include "heapscope/tool/xtree.h"

namespace heapscope::tool {
namespace {

using recorder::SiteId;

/// For each thread, the block that it allocated last.
Addr* last_blocks = nullptr;
bool seen_allocations = false;

[[gnu::always_inline]] inline void assign(const HeapBlock& block, SiteId site, ThreadId thread) {
    *block.site = site;
    block.stamp() = the_site_finder->stamp_for(site, thread);
}

[[gnu::always_inline]] inline void* hand_out(ThreadId thread, HeapBlock block) {
    if (block) {
        if (the_options->inspect) [[unlikely]] {
            inspect::clear_stale_pointers({block.address, block.address + block.size});
        }
        assign(block, site_for_new_block(thread, block.address), thread);
        charge(accounted(block));
    }
    return reinterpret_cast<void*>(block.address);
}

[[gnu::always_inline]] inline void* allocate(ThreadId thread, SizeT size, SizeT alignment,
                                             bool zeroed) {
    return hand_out(thread, the_heap->allocate(size, alignment, zeroed));
}

/// Removes a block that is freed or resized from the tables of pools and owners.
[[gnu::always_inline]] inline void detach(ThreadId thread, const HeapBlock& block) {
    free_pool_blocks_of(thread, block);
    if (has_owned_blocks) [[unlikely]] {
        remove_owned_block(block.address);
    }
}

[[gnu::flatten]] void* on_malloc(ThreadId thread, SizeT size) {
    return allocate(thread, size, 0, false);
}

void* on_aligned(ThreadId thread, SizeT size, SizeT alignment) {
    return alignment > SIZE_MAX / 2 ? nullptr
                                    : allocate(thread, size, std::bit_ceil(alignment), false);
}

void* on_new(ThreadId thread, SizeT size) {
    void* block = on_malloc(thread, size);
    return block != nullptr ? block : divert_failed_new(thread, size, 1);
}

void* on_aligned_new(ThreadId thread, SizeT size, SizeT alignment) {
    void* block = on_aligned(thread, size, alignment);
    return block != nullptr ? block : divert_failed_new(thread, size, alignment);
}

void* on_calloc(ThreadId thread, SizeT count, SizeT each) {
    SizeT size = 0;
    return __builtin_mul_overflow(count, each, &size) ? nullptr : allocate(thread, size, 0, true);
}

// Like Massif, it lets a foreign or double free pass: finding those is Memcheck's job.
[[gnu::flatten]] void on_free(ThreadId thread, void* pointer) {
    if (HeapBlock block = the_heap->find(reinterpret_cast<Addr>(pointer))) {
        detach(thread, block);
        discharge(thread, block.address, accounted(block));
        the_heap->free(block);
    }
}

void on_aligned_free(ThreadId thread, void* pointer, SizeT /*alignment*/) {
    on_free(thread, pointer);
}

[[gnu::flatten]] void* resize(ThreadId thread, void* pointer, SizeT size,
                              const Placement& placement) {
    const HeapBlock old = the_heap->find(reinterpret_cast<Addr>(pointer));
    if (!old) {
        return nullptr;
    }
    const recorder::Block before = accounted(old);
    const HeapBlock block = the_heap->reallocate(old, size, placement);
    if (!block) {
        return nullptr;
    }
    if (the_options->inspect) [[unlikely]] {
        inspect::clear_stale_pointers(
            {block.address + the_heap->usable_size(old.size), block.address + size});
    }
    detach(thread, old);
    const bool temporary = is_temporary(thread, old.address);
    assign(block,
           before.site == SiteId::ignored ? SiteId::ignored
                                          : site_for_new_block(thread, block.address),
           thread);
    recharge(thread, before, accounted(block), temporary);
    return reinterpret_cast<void*>(block.address);
}

void* on_realloc(ThreadId thread, void* pointer, SizeT size) {
    if (pointer == nullptr) {
        return on_malloc(thread, size);
    }
    if (size == 0 && realloc_to_zero_frees()) {
        on_free(thread, pointer);
        return nullptr;
    }
    return resize(thread, pointer, size, {});
}

SizeT on_usable_size(ThreadId /*thread*/, void* pointer) {
    return the_heap->usable_size(the_heap->find(reinterpret_cast<Addr>(pointer)).size);
}

template <typename Function>
bool is(UWord address, Function* function) {
    return address == reinterpret_cast<UWord>(function);
}

}  // namespace

void declare_allocator() {
    using New = AlignedCallbacks<on_aligned_new>;
    VG_(needs_malloc_replacement)
    (on_malloc, on_new, New::operator_new, on_new, New::operator_new,
     AlignedCallbacks<on_aligned>::memalign, on_calloc, on_free, on_free, on_aligned_free, on_free,
     on_aligned_free, on_realloc, on_usable_size, 0);
}

void start_allocator() {
    // --redzone-size is for both sides of a block.
    the_heap.create(VG_(clo_alignment), 2 * VG_(malloc_effective_client_redzone_size)());
    last_blocks = static_cast<Addr*>(VG_(calloc)("heapscope", VG_N_THREADS, sizeof(Addr)));
}

bool serve_allocator_call(ThreadId thread, const UWord* request, UWord& result) {
    if (request[0] != VG_USERREQ__CLIENT_CALL1 && request[0] != VG_USERREQ__CLIENT_CALL2) {
        if (request[0] != block_request) {
            return false;
        }
        result = serve_block_request(thread, request[1]);
        return true;
    }
    const UWord function = request[1];
    void* const pointer = reinterpret_cast<void*>(request[2]);
    if (is(function, on_malloc)) {
        result = reinterpret_cast<UWord>(on_malloc(thread, request[2]));
    } else if (is(function, on_new)) {
        // A failure is left to the scheduler, which can send the thread elsewhere.
        result = reinterpret_cast<UWord>(on_malloc(thread, request[2]));
        return result != 0;
    } else if (is(function, on_free) || is(function, on_aligned_free)) {
        on_free(thread, pointer);
    } else if (is(function, on_realloc)) {
        result = reinterpret_cast<UWord>(on_realloc(thread, pointer, request[3]));
    } else if (is(function, on_calloc)) {
        result = reinterpret_cast<UWord>(on_calloc(thread, request[2], request[3]));
    } else if (is(function, on_usable_size)) {
        result = on_usable_size(thread, pointer);
    } else {
        return false;
    }
    return true;
}

Addr serve_block_request(ThreadId thread, Addr request) {
    const BlockRequest wanted = *reinterpret_cast<const BlockRequest*>(request);
    const Placement placement{wanted.alignment, wanted.offset, wanted.zeroed, wanted.may_move};
    const auto block = reinterpret_cast<Addr>(
        wanted.old != nullptr ? resize(thread, wanted.old, wanted.size, placement)
                              : hand_out(thread, the_heap->allocate(wanted.size, placement)));
    if (block != 0 && wanted.owner != nullptr) {
        add_owned_block(reinterpret_cast<Addr>(wanted.owner), block);
    }
    return block;
}

void free_block(ThreadId thread, void* block) {
    on_free(thread, block);
}

bool has_seen_allocations() {
    return seen_allocations;
}

SiteId site_for_new_block(ThreadId thread, Addr address) {
    seen_allocations = true;
    last_blocks[thread] = address;
    return the_options->heap ? the_site_finder->site_of(thread) : SiteId::ignored;
}

recorder::Block accounted(const HeapBlock& block) {
    return the_recorder->heap_block(*block.site, block.stamp(), block.size);
}

bool is_temporary(ThreadId thread, Addr address) {
    return last_blocks[thread] == address;
}

void charge(const recorder::Block& block) {
    the_recorder->allocated(block);
    xtree_allocated(block);
}

void discharge(ThreadId thread, Addr address, const recorder::Block& block) {
    the_recorder->freed(block, is_temporary(thread, address));
    xtree_freed(thread, block);
}

void recharge(ThreadId thread, const recorder::Block& before, const recorder::Block& after,
              bool temporary) {
    the_recorder->reallocated(before, after, temporary);
    xtree_freed(thread, before);
    xtree_allocated(after);
}

}  // namespace heapscope::tool
