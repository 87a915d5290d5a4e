// Replacements that the core's preload lacks. They run in the program, and reach the tool through
// the functions that the core does replace.
#include <cstddef>
#include <cstring>

#include "heapscope/tool/valgrind.h"

extern "C" {

#include <pub_tool_redir.h>

void* memalign(std::size_t alignment, std::size_t size) noexcept;
void* realloc(void* block, std::size_t size) noexcept;
void free(void* block) noexcept;
std::size_t malloc_usable_size(void* block) noexcept;
int getpagesize() noexcept;

// The core's pvalloc aborts. The tag names its class, 1019, and a higher priority.
#define HS_PVALLOC(library)                                                    \
    void* VG_REPLACE_FUNCTION_EZU(10191, library, pvalloc)(std::size_t size) { \
        const auto page = static_cast<std::size_t>(getpagesize());             \
        const std::size_t rounded = (size + page - 1) & ~(page - 1);           \
        return memalign(page, rounded < size ? size : rounded);                \
    }

HS_PVALLOC(VG_Z_LIBC_SONAME)
HS_PVALLOC(VgSoSynsomalloc)

// A program may mix these with malloc and free, and the libraries would crash on the tool's blocks.
#define HS_JEMALLOC(function) VG_REPLACE_FUNCTION_ZU(libjemallocZa, function)
#define HS_TCMALLOC(function) VG_REPLACE_FUNCTION_ZU(libtcmallocZa, function)

constexpr int alignment_bits = 0x3f;
constexpr int zero_flag = 0x40;

void* HS_JEMALLOC(mallocx)(std::size_t size, int flags) {
    void* block = memalign(std::size_t{1} << (flags & alignment_bits), size);
    if (block != nullptr && (flags & zero_flag) != 0) {
        std::memset(block, 0, malloc_usable_size(block));
    }
    return block;
}

void* HS_JEMALLOC(rallocx)(void* block, std::size_t size, int flags) {
    if ((flags & (alignment_bits | zero_flag)) == 0) {
        return realloc(block, size);
    }
    void* moved = HS_JEMALLOC(mallocx)(size, flags);
    if (moved != nullptr) {
        const std::size_t old_size = malloc_usable_size(block);
        std::memcpy(moved, block, old_size < size ? old_size : size);
        free(block);
    }
    return moved;
}

/// Declines to resize, which callers must be ready for.
std::size_t HS_JEMALLOC(xallocx)(void* block, std::size_t /*size*/, std::size_t /*extra*/,
                                 int /*flags*/) {
    return malloc_usable_size(block);
}

std::size_t HS_JEMALLOC(sallocx)(void* block, int /*flags*/) {
    return malloc_usable_size(block);
}

std::size_t HS_JEMALLOC(nallocx)(std::size_t size, int /*flags*/) {
    return size;
}

void HS_JEMALLOC(dallocx)(void* block, int /*flags*/) {
    free(block);
}

void HS_JEMALLOC(sdallocx)(void* block, std::size_t /*size*/, int /*flags*/) {
    free(block);
}

void HS_TCMALLOC(tc_free_sized)(void* block, std::size_t /*size*/) {
    free(block);
}

}  // extern "C"
