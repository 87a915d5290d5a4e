// Implements VALGRIND_MEMPOOL_*. A pool's block is charged to its caller, and its bytes are
// subtracted from the heap block or the other pool's block that it lies in, so that no byte is
// counted twice.
#pragma once

#include "heapscope/inspect/process.h"
#include "heapscope/tool/heap/heap.h"
#include "heapscope/tool/valgrind.h"

namespace heapscope::tool {

void create_pool(Addr anchor, UWord flags);
void destroy_pool(ThreadId thread, Addr anchor);
void move_pool(Addr anchor, Addr new_anchor);
bool pool_exists(Addr anchor);

void pool_block_allocated(ThreadId thread, Addr anchor, Addr address, SizeT size);
void pool_block_freed(ThreadId thread, Addr anchor, Addr address);
void pool_block_changed(ThreadId thread, Addr anchor, Addr address, Addr new_address, SizeT size);
/// Frees the blocks outside a range, and cuts those that reach into it.
void trim_pool(ThreadId thread, Addr anchor, Addr address, SizeT size);

/// Skips the blocks inside a heap block or another pool's block, since the outer block is visited
/// instead.
void visit_pool_blocks(inspect::BlockVisitor& visitor);
/// Whether `visit_pool_blocks` visits a block that contains the address.
bool is_in_pool_block(Addr address);

inline constinit bool has_pool_blocks = false;
void free_pool_blocks_in(ThreadId thread, Addr address, SizeT size);

/// Call this before a heap block is freed, so that it gets back the bytes of the pool blocks inside
/// it.
inline void free_pool_blocks_of(ThreadId thread, const HeapBlock& block) {
    if (has_pool_blocks) [[unlikely]] {
        free_pool_blocks_in(thread, block.address, block.size);
    }
}

}  // namespace heapscope::tool
