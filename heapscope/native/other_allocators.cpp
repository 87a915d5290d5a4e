// The rarer allocation functions of C, and those that glibc, jemalloc and tcmalloc add.
#include <malloc.h>

#include <cstdlib>
#include <cstring>

#include "heapscope/native/events.h"
#include "heapscope/native/next.h"

// Each macro defines one function. `next` is the real one, wherever its caller would have found it.
#define HS_WRAPPER(Result, name, parameters, ...)                \
    HS_REPLACE(Result, name, parameters) {                       \
        HS_NEXT(symbol, #name, Result parameters);               \
        const Caller caller = HS_CALLER;                         \
        ensure_started(caller.return_address);                   \
        const auto next = symbol.get_for(caller.return_address); \
        return __VA_ARGS__;                                      \
    }

#define HS_ALLOCATES(name, parameters, arguments, size) \
    HS_WRAPPER(void*, name, parameters, allocate(caller, size, [=] { return next arguments; }))

#define HS_RESIZES(name, parameters, arguments, size) \
    HS_WRAPPER(void*, name, parameters, resize(caller, block, size, [=] { return next arguments; }))

// Some libraries call these wherever they exist, and now they always do.
#define HS_RELEASES(name, parameters, arguments) \
    HS_WRAPPER(void, name, parameters,           \
               next == nullptr ? free(block)     \
                               : release(caller.return_address, block, [=] { next arguments; }))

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
namespace {

using std::size_t;

size_t product(size_t count, size_t each) {
    size_t bytes = 0;
    return __builtin_mul_overflow(count, each, &bytes) ? SIZE_MAX : bytes;
}

size_t whole_pages(size_t bytes) {
    const auto page = static_cast<size_t>(getpagesize());
    return (bytes + page - 1) & ~(page - 1);
}

template <typename Real>
int allocate_into(Caller caller, void** result, size_t bytes, Real real) {
    int error = 0;
    allocate(caller, bytes, [&] {
        error = real();
        return error == 0 ? *result : nullptr;
    });
    return error;
}

/// `real()` gives the usable size, which is less than `bytes` if the block could not grow.
template <typename Real>
size_t resize_in_place(Caller caller, void* block, size_t bytes, size_t extra, Real real) {
    const size_t usable = real();
    if (usable >= bytes) {
        resize(caller, block, std::min(usable, bytes + extra), [=] { return block; });
    }
    return usable;
}

/// For a program that tests whether `mallocx` exists, and runs without jemalloc.
void* imitate_mallocx(size_t bytes, int flags) {
    constexpr int alignment_bits = 0x3f;
    constexpr int zero_flag = 0x40;
    void* block = memalign(size_t{1} << (flags & alignment_bits), bytes);
    return block != nullptr && (flags & zero_flag) != 0 ? std::memset(block, 0, bytes) : block;
}

}  // namespace

HS_ALLOCATES(memalign, (size_t alignment, size_t bytes), (alignment, bytes), bytes)
HS_ALLOCATES(aligned_alloc, (size_t alignment, size_t bytes), (alignment, bytes), bytes)
HS_ALLOCATES(valloc, (size_t bytes), (bytes), bytes)
HS_ALLOCATES(pvalloc, (size_t bytes), (bytes), whole_pages(bytes))
HS_POSIX_MEMALIGN(posix_memalign)
HS_RESIZES(reallocarray, (void* block, size_t count, size_t each), (block, count, each),
           product(count, each))
HS_RELEASES(cfree, (void* block), (block))
HS_RELEASES(free_sized, (void* block, size_t bytes), (block, bytes))
HS_RELEASES(free_aligned_sized, (void* block, size_t alignment, size_t bytes),
            (block, alignment, bytes))

HS_FAMILY(__libc_)

HS_WRAPPER(void*, mallocx, (size_t bytes, int flags), allocate(caller, bytes, [=] {
               return (next != nullptr ? next : imitate_mallocx)(bytes, flags);
           }))
HS_RESIZES(rallocx, (void* block, size_t bytes, int flags), (block, bytes, flags), bytes)
HS_WRAPPER(size_t, xallocx, (void* block, size_t bytes, size_t extra, int flags),
           resize_in_place(caller, block, bytes, extra,
                           [=] { return next(block, bytes, extra, flags); }))
HS_RELEASES(dallocx, (void* block, int flags), (block, flags))
HS_RELEASES(sdallocx, (void* block, size_t bytes, int flags), (block, bytes, flags))

HS_FAMILY(tc_)
HS_POSIX_MEMALIGN(tc_posix_memalign)
HS_ALLOCATES(tc_malloc_skip_new_handler, (size_t bytes), (bytes), bytes)
HS_RELEASES(tc_cfree, (void* block), (block))
HS_RELEASES(tc_free_sized, (void* block, size_t bytes), (block, bytes))

}  // namespace heapscope::native
