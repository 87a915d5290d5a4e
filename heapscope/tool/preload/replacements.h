// What the preload's replacements share. They run in the program.
//
// A replacement's tag is a class of four digits and a priority. Where a library has several names
// for one function, the core takes the highest priority, and complains if the classes differ. So a
// function that may be an alias of a standard one has that one's class.
#pragma once

#include <cerrno>
#include <cstddef>

#include "heapscope/base/block_size.h"
#include "heapscope/tool/preload_requests.h"

extern "C" {

#include <pub_tool_redir.h>

// The core's replacements. Calling them by their standard names could lead back to the caller.
void* VG_REPLACE_FUNCTION_EZU(10010, VG_Z_LIBC_SONAME, malloc)(std::size_t size);
void VG_REPLACE_FUNCTION_EZU(10050, VG_Z_LIBC_SONAME, free)(void* block);
std::size_t VG_REPLACE_FUNCTION_EZU(10180, VG_Z_LIBC_SONAME, malloc_usable_size)(void* block);

}  // extern "C"

namespace heapscope::tool::preload {

constexpr auto* allocate = VG_REPLACE_FUNCTION_EZU(10010, VG_Z_LIBC_SONAME, malloc);
constexpr auto* release = VG_REPLACE_FUNCTION_EZU(10050, VG_Z_LIBC_SONAME, free);
constexpr auto* usable_size = VG_REPLACE_FUNCTION_EZU(10180, VG_Z_LIBC_SONAME, malloc_usable_size);

static inline void* fail(int error) {
    errno = error;
    return nullptr;
}

static inline bool is_power_of_two(std::size_t number) {
    return number != 0 && (number & (number - 1)) == 0;
}

/// Sets `errno` if it fails.
static inline void* serve(const BlockRequest& request) {
    if (!is_power_of_two(request.alignment)) {
        return fail(EINVAL);
    }
    const UWord block = VALGRIND_DO_CLIENT_REQUEST_EXPR(0, block_request, &request, 0, 0, 0, 0);
    return block != 0 ? reinterpret_cast<void*>(block) : fail(ENOMEM);
}

/// As `posix_memalign`.
static inline int allocate_into(void** result, std::size_t alignment, std::size_t size) {
    if (result == nullptr || !is_power_of_two(alignment) || alignment < sizeof(void*)) {
        return EINVAL;
    }
    void* block = serve({.size = size, .alignment = alignment});
    if (block == nullptr) {
        return ENOMEM;
    }
    *result = block;
    return 0;
}

}  // namespace heapscope::tool::preload
