// Blocks that belong to one of an allocator's heaps, such as a `mi_heap_t`, which can free them all
// at once. The tool serves them from its one heap, and remembers the owner.
#pragma once

#include "heapscope/tool/valgrind.h"

namespace heapscope::tool {

void add_owned_block(Addr owner, Addr block);
/// Forgets the owner. If `free_block` is not null, it is called for each of the owner's blocks.
void end_owner(ThreadId thread, Addr owner, void (*free_block)(ThreadId, void*));
void note_default_owner(Addr owner);

inline constinit bool has_owned_blocks = false;
/// Does nothing for a block that has no owner.
void remove_owned_block(Addr block);

}  // namespace heapscope::tool
