// The malloc family of the profiled program.
#pragma once

#include "heapscope/recorder/accounts/accounts.h"
#include "heapscope/tool/heap/heap.h"
#include "heapscope/tool/preload_requests.h"

namespace heapscope::tool {

/// Registers the replacements with the core. Call it before the options are read.
void declare_allocator();
/// Call it after the options have been read.
void start_allocator();

/// Serves a client request if it is the preload's call of one of the common replacements.
bool serve_allocator_call(ThreadId thread, const UWord* request, UWord& result);

/// `request` is the address of a `BlockRequest`. Returns the block's, or 0.
Addr serve_block_request(ThreadId thread, Addr request);
void free_block(ThreadId thread, void* block);

/// Whether the program has allocated through the replacements or described a block of its own.
bool has_seen_allocations();

/// The site for a new block, recorded or not.
recorder::SiteId site_for_new_block(ThreadId thread, Addr address);
recorder::Block accounted(const HeapBlock& block);
/// Whether the block is the last that the thread allocated.
bool is_temporary(ThreadId thread, Addr address);

/// These report an allocation, a free and a reallocation to the recorder and the xtree.
void charge(const recorder::Block& block);
void discharge(ThreadId thread, Addr address, const recorder::Block& block);
void recharge(ThreadId thread, const recorder::Block& before, const recorder::Block& after,
              bool temporary);

}  // namespace heapscope::tool
