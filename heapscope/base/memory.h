// Memory for freestanding code. Whoever links that code defines these: the tool must not use the
// heap that it measures.
#pragma once

#include <cstddef>

namespace heapscope::host {

/// Like `realloc`, but it never fails.
void* resize_memory(void* memory, std::size_t bytes);
void free_memory(void* memory);

}  // namespace heapscope::host
