// Blocks that a program's own allocator describes with VALGRIND_MALLOCLIKE_BLOCK and its kin.
#pragma once

#include "heapscope/inspect/process.h"
#include "heapscope/tool/valgrind.h"

namespace heapscope::tool {

/// Whether a range that the program names can exist. Others are ignored, so that sums stay right.
inline bool is_plausible_block(Addr address, SizeT size) {
    return address != 0 && size <= SIZE_MAX / 1024 && address + size >= address;
}

void custom_block_allocated(ThreadId thread, Addr address, SizeT size);
void custom_block_resized(ThreadId thread, Addr address, SizeT size);
void custom_block_freed(ThreadId thread, Addr address);
void free_custom_blocks_in(ThreadId thread, Addr address, SizeT size);
/// Skips the blocks inside a heap block or a pool's block, since the outer block is visited
/// instead.
void visit_custom_blocks(inspect::BlockVisitor& visitor);

}  // namespace heapscope::tool
