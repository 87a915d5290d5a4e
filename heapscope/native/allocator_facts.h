// What the allocator behind `malloc` can tell and do. These call into it, so the caller must hold
// none of the recorder's locks: a thread that forks holds the allocator's while it waits for them.
#pragma once

#include "heapscope/inspect/process.h"

namespace heapscope::native {

/// Call at the start, since it asks the loader.
void identify_allocator();

/// Whether a function is of the library that has `malloc`, so that the two share their blocks.
bool belongs_to_malloc(const void* function);

inspect::Allocator describe_allocator();
/// Nothing if the allocator cannot tell. The block may be null.
std::optional<std::size_t> usable_bytes_of(void* block);
void release_allocators_free_memory();

}  // namespace heapscope::native
