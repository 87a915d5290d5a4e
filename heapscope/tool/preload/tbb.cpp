// TBB's scalable allocator. Its memory pools stay its own: they take their memory from the program.
#include "heapscope/tool/preload/replacements.h"

#define HS_TBB(function) VG_REPLACE_FUNCTION_ZU(libtbbmallocZa, scalable_##function)

namespace heapscope::tool::preload {

extern "C" {

void* HS_TBB(malloc)(std::size_t size) {
    return allocate(size);
}

void* HS_TBB(calloc)(std::size_t count, std::size_t size) {
    return serve({.size = product(count, size), .zeroed = true});
}

void* HS_TBB(aligned_malloc)(std::size_t size, std::size_t alignment) {
    return size == 0 ? fail(EINVAL) : serve({.size = size, .alignment = alignment});
}

int HS_TBB(posix_memalign)(void** result, std::size_t alignment, std::size_t size) {
    return allocate_into(result, alignment, size);
}

void* HS_TBB(aligned_realloc)(void* block, std::size_t size, std::size_t alignment) {
    if (block != nullptr && size == 0 && is_power_of_two(alignment)) {
        release(block);
        return nullptr;
    }
    return serve({.old = block, .size = size, .alignment = alignment});
}

void* HS_TBB(realloc)(void* block, std::size_t size) {
    return HS_TBB(aligned_realloc)(block, size, 1);
}

void HS_TBB(free)(void* block) {
    release(block);
}

void HS_TBB(aligned_free)(void* block) {
    release(block);
}

std::size_t HS_TBB(msize)(void* block) {
    if (block == nullptr) {
        errno = EINVAL;
    }
    return usable_size(block);
}

}  // extern "C"

}  // namespace heapscope::tool::preload
