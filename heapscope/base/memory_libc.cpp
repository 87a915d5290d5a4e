// For freestanding code that is linked into an ordinary program.
#include <cstdlib>
#include <new>

#include "heapscope/base/memory.h"

namespace heapscope::host {

void* resize_memory(void* memory, std::size_t bytes) {
    void* resized = std::realloc(memory, bytes);
    if (resized == nullptr) {
        throw std::bad_alloc();
    }
    return resized;
}

void free_memory(void* memory) {
    std::free(memory);
}

}  // namespace heapscope::host
