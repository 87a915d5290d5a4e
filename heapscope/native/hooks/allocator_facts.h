// Queries and commands for the allocator behind `malloc`. They call into it, so the caller must
// hold none of the recorder's locks: a forking thread holds the allocator's locks while it waits
// for those.
#pragma once

#include "heapscope/inspect/process.h"

namespace heapscope::native {

/// Call this when a session begins. It takes the loader's lock, which is not safe later.
void identify_allocator();

/// Whether a function is in the library that defines `malloc`, so that the two share their blocks.
bool belongs_to_malloc(const void* function);

inspect::Allocator describe_allocator();
/// Returns nothing if the allocator cannot tell the size. The block may be null.
std::optional<std::size_t> usable_bytes_of(void* block);
void release_allocators_free_memory();

}  // namespace heapscope::native
