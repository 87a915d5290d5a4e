// The rarer allocation functions of the C library.
#include <cstdlib>

#include "heapscope/native/hooks/next.h"
#include "heapscope/native/hooks/wrappers.h"

// `next` is the function that the caller would have found.
#define HS_WRAPPER(Result, name, parameters, ...)                \
    HS_REPLACE(Result, name, parameters) {                       \
        HS_NEXT(symbol, #name, Result parameters);               \
        const KeptFrame kept;                                    \
        const Caller caller = HS_CALLER;                         \
        ensure_started(caller.return_address);                   \
        const auto next = symbol.get_for(caller.return_address); \
        return __VA_ARGS__;                                      \
    }

// Not every version of the C library has these, and `free` does their job.
#define HS_RELEASES_OR_FREES(name, parameters, arguments)                                   \
    HS_WRAPPER(void, name, parameters,                                                      \
               next == nullptr ? free(block)                                                \
                               : release(                                                   \
                                     caller.return_address, block, [=] { next arguments; }, \
                                     HS_IS_FROM_MALLOC))

namespace heapscope::native {

using std::size_t;

HS_ALLOCATES(memalign, (size_t alignment, size_t bytes), (alignment, bytes), bytes)
HS_ALLOCATES(aligned_alloc, (size_t alignment, size_t bytes), (alignment, bytes), bytes)
HS_ALLOCATES(valloc, (size_t bytes), (bytes), bytes)
HS_ALLOCATES(pvalloc, (size_t bytes), (bytes), whole_pages(bytes))
HS_POSIX_MEMALIGN(posix_memalign)
HS_RESIZES(reallocarray, (void* block, size_t count, size_t each), (block, count, each),
           product(count, each))
HS_RELEASES_OR_FREES(cfree, (void* block), (block))
HS_RELEASES_OR_FREES(free_sized, (void* block, size_t bytes), (block, bytes))
HS_RELEASES_OR_FREES(free_aligned_sized, (void* block, size_t alignment, size_t bytes),
                     (block, alignment, bytes))

HS_FAMILY(__libc_)

}  // namespace heapscope::native
