// The shapes that allocation functions come in. A file that uses these macros defines
// `HS_WRAPPER(Result, name, parameters, body)`, which decides how the program gets to a wrapper.
// In the body, `caller` is the program's call and `next` is the real function.
#pragma once

#include "heapscope/base/block_size.h"
#include "heapscope/native/counting/events.h"

#define HS_IS_FROM_MALLOC belongs_to_malloc(reinterpret_cast<const void*>(next))

#define HS_ALLOCATES(name, parameters, arguments, size) \
    HS_WRAPPER(void*, name, parameters, allocate(caller, size, [=] { return next arguments; }))

#define HS_RESIZES(name, parameters, arguments, size) \
    HS_WRAPPER(void*, name, parameters,               \
               resize(                                \
                   caller, block, size, [=] { return next arguments; }, HS_IS_FROM_MALLOC))

#define HS_RELEASES(name, parameters, arguments) \
    HS_WRAPPER(void, name, parameters,           \
               release(                          \
                   caller.return_address, block, [=] { next arguments; }, HS_IS_FROM_MALLOC))

#define HS_POSIX_MEMALIGN(name)                                     \
    HS_WRAPPER(                                                     \
        int, name, (void** result, size_t alignment, size_t bytes), \
        allocate_into(caller, result, bytes, [=] { return next(result, alignment, bytes); }))

/// The standard functions under another prefix.
#define HS_FAMILY(prefix)                                                                          \
    HS_ALLOCATES(prefix##malloc, (size_t bytes), (bytes), bytes)                                   \
    HS_ALLOCATES(prefix##calloc, (size_t count, size_t each), (count, each), product(count, each)) \
    HS_ALLOCATES(prefix##memalign, (size_t alignment, size_t bytes), (alignment, bytes), bytes)    \
    HS_ALLOCATES(prefix##valloc, (size_t bytes), (bytes), bytes)                                   \
    HS_ALLOCATES(prefix##pvalloc, (size_t bytes), (bytes), whole_pages(bytes))                     \
    HS_RESIZES(prefix##realloc, (void* block, size_t bytes), (block, bytes), bytes)                \
    HS_RELEASES(prefix##free, (void* block), (block))

namespace heapscope::native {

/// `real()` gives an error number, or 0 and a block in `*result`.
template <typename Real>
int allocate_into(Caller caller, void** result, std::size_t bytes, Real real) {
    int error = 0;
    allocate(caller, bytes, [&] {
        error = real();
        return error == 0 ? *result : nullptr;
    });
    return error;
}

/// `real()` acts like `operator new`. It runs in the program's context, because the new-handler may
/// free blocks and an exception would not restore the context. If it gets its block from `malloc`,
/// that call has counted it already.
template <typename Real>
void* allocate_or_throw(Caller caller, std::size_t bytes, Real real) {
    Thread* thread = nullptr;
    if (const CountedCall call(caller.return_address); call) {
        thread = &current_thread();
        thread->last_block = nullptr;
    }
    void* block = real();
    return thread == nullptr || block == thread->last_block
               ? block
               : allocate(caller, bytes, [=] { return block; });
}

}  // namespace heapscope::native
