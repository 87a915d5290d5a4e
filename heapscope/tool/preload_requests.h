// What the tool's own part of the preload asks of it. Both are always of the same build.
#pragma once

#include "heapscope/tool/valgrind.h"

namespace heapscope::tool {

enum PreloadRequest : UWord {
    /// The address of the code that a failed `operator new` goes to.
    new_failure_code_request = VG_USERREQ_TOOL_BASE('H', 'S') + 0x1000,
    /// The address of a `BlockRequest`. The result is the block, or null.
    block_request,
    /// The address of a `HeapUsage` to fill.
    heap_usage_request,
    /// An address. The result is whether a block starts there.
    is_block_request,
    /// These three take an owner: free its blocks, let them outlive it, and note that it may also
    /// own blocks that were allocated without naming it.
    destroy_owner_request,
    dissolve_owner_request,
    default_owner_request,
    /// An address in an object, and a name. The result is that object's function, or null.
    function_request,
};

/// An allocation or a reallocation that is more than the core's replacements can ask for.
struct BlockRequest {
    /// The block to resize, or null.
    void* old = nullptr;
    std::size_t size = 0;
    /// A power of two. It is the byte at `offset` in the block that is aligned.
    std::size_t alignment = 1;
    std::size_t offset = 0;
    /// The new bytes are zero.
    bool zeroed = false;
    bool may_move = true;
    /// One of the allocator's heaps, with which the block may be destroyed; or null.
    const void* owner = nullptr;
};

}  // namespace heapscope::tool
