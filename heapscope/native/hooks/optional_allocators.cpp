// The functions that jemalloc, tcmalloc, mimalloc and TBB have beside the standard ones.
#include <cstring>

#include "heapscope/native/hooks/redirects.h"
#include "heapscope/native/hooks/wrappers.h"

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and lists
#define HS_WRAPPER(Result, name, parameters, ...)                                               \
    Result wrap_##name parameters;                                                              \
    HS_REDIRECT(allocator, name, [] { return reinterpret_cast<std::uintptr_t>(wrap_##name); }); \
    Result wrap_##name parameters {                                                             \
        const KeptFrame kept;                                                                   \
        const Caller caller = HS_CALLER;                                                        \
        const auto next = redirect_##name.real_as<Result parameters>();                         \
        return __VA_ARGS__;                                                                     \
    }

#define HS_NEWS(name, parameters, arguments, size) \
    HS_WRAPPER(void*, name, parameters,            \
               allocate_or_throw(caller, size, [=] { return next arguments; }))
// NOLINTEND(bugprone-macro-parentheses)

namespace heapscope::native {
namespace {

using std::size_t;

namespace jemalloc {

constexpr Allocator allocator = Allocator::jemalloc;

/// `real()` gives the usable size, which is less than `bytes` if the block could not grow.
template <typename Real>
size_t resize_in_place(Caller caller, void* block, size_t bytes, size_t extra, Real real) {
    const size_t usable = real();
    if (usable >= bytes) {
        resize(
            caller, block, std::min(usable, bytes + extra), [=] { return block; }, false);
    }
    return usable;
}

HS_ALLOCATES(mallocx, (size_t bytes, int flags), (bytes, flags), bytes)
HS_RESIZES(rallocx, (void* block, size_t bytes, int flags), (block, bytes, flags), bytes)
HS_WRAPPER(size_t, xallocx, (void* block, size_t bytes, size_t extra, int flags),
           resize_in_place(caller, block, bytes, extra,
                           [=] { return next(block, bytes, extra, flags); }))
HS_RELEASES(dallocx, (void* block, int flags), (block, flags))
HS_RELEASES(sdallocx, (void* block, size_t bytes, int flags), (block, bytes, flags))

}  // namespace jemalloc

namespace tcmalloc {

constexpr Allocator allocator = Allocator::tcmalloc;

HS_FAMILY(tc_)
HS_POSIX_MEMALIGN(tc_posix_memalign)
HS_ALLOCATES(tc_malloc_skip_new_handler, (size_t bytes), (bytes), bytes)
HS_RELEASES(tc_cfree, (void* block), (block))
HS_RELEASES(tc_free_sized, (void* block, size_t bytes), (block, bytes))

#define HS_TC_OPERATORS(make, drop)                                                               \
    HS_NEWS(make, (size_t bytes), (bytes), bytes)                                                 \
    HS_NEWS(make##_nothrow, (size_t bytes, void* tag), (bytes, tag), bytes)                       \
    HS_NEWS(make##_aligned, (size_t bytes, size_t align), (bytes, align), bytes)                  \
    HS_NEWS(make##_aligned_nothrow, (size_t bytes, size_t align, void* tag), (bytes, align, tag), \
            bytes)                                                                                \
    HS_RELEASES(drop, (void* block), (block))                                                     \
    HS_RELEASES(drop##_sized, (void* block, size_t bytes), (block, bytes))                        \
    HS_RELEASES(drop##_nothrow, (void* block, void* tag), (block, tag))                           \
    HS_RELEASES(drop##_aligned, (void* block, size_t align), (block, align))                      \
    HS_RELEASES(drop##_sized_aligned, (void* block, size_t bytes, size_t align),                  \
                (block, bytes, align))                                                            \
    HS_RELEASES(drop##_aligned_nothrow, (void* block, size_t align, void* tag), (block, align, tag))

HS_TC_OPERATORS(tc_new, tc_delete)
HS_TC_OPERATORS(tc_newarray, tc_deletearray)

}  // namespace tcmalloc

namespace tbb {

constexpr Allocator allocator = Allocator::tbb;

HS_ALLOCATES(scalable_malloc, (size_t bytes), (bytes), bytes)
HS_ALLOCATES(scalable_calloc, (size_t count, size_t each), (count, each), product(count, each))
HS_ALLOCATES(scalable_aligned_malloc, (size_t bytes, size_t align), (bytes, align), bytes)
HS_POSIX_MEMALIGN(scalable_posix_memalign)
HS_RESIZES(scalable_realloc, (void* block, size_t bytes), (block, bytes), bytes)
HS_RESIZES(scalable_aligned_realloc, (void* block, size_t bytes, size_t align),
           (block, bytes, align), bytes)
HS_RELEASES(scalable_free, (void* block), (block))
HS_RELEASES(scalable_aligned_free, (void* block), (block))

// TBB's replacement of the standard functions calls these, which pass foreign blocks to `other`.
HS_RESIZES(__TBB_malloc_safer_realloc, (void* block, size_t bytes, void* other),
           (block, bytes, other), bytes)
HS_RESIZES(__TBB_malloc_safer_aligned_realloc,
           (void* block, size_t bytes, size_t align, void* other), (block, bytes, align, other),
           bytes)
HS_RELEASES(__TBB_malloc_safer_free, (void* block, void* other), (block, other))

}  // namespace tbb

namespace mimalloc {

constexpr Allocator allocator = Allocator::mimalloc;

/// Counts a copy of a string, whose size is known only once it is made.
template <typename Char>
Char* count_string(Caller caller, Char* copy) {
    size_t length = 0;
    while (copy != nullptr && copy[length] != 0) {
        ++length;
    }
    allocate(caller, (length + 1) * sizeof(Char), [=] { return copy; });
    return copy;
}

/// Runs `real()` without counting what it allocates.
template <typename Real>
auto uncounted(Real real) {
    const InContext nested(Context::nested);
    return real();
}

/// The path is allocated unless the program has given a buffer.
char* count_path(Caller caller, char* path, const char* buffer) {
    return buffer == nullptr ? count_string(caller, path) : path;
}

int count_variable(Caller caller, char** value, int error) {
    if (error == 0) {
        count_string(caller, *value);
    }
    return error;
}

void* count_expansion(Caller caller, void* expanded, size_t bytes) {
    return expanded != nullptr ? resize(
                                     caller, expanded, bytes, [=] { return expanded; }, false)
                               : nullptr;
}

/// `real()` frees the block if it fails, and another thread may get the address at once.
template <typename Real>
void* resize_or_free(Caller caller, void* old, size_t bytes, Real real) {
    const CountedCall call(caller.return_address);
    if (!call) {
        return real();
    }
    const LeavingProgram nested;
    const BlockRecord before = begin_resize(old, false);
    void* block = real();
    count_resize(old, before, block, block != nullptr ? bytes : 0, caller);
    return block;
}

/// `real()` gives an error number, or 0 and the new block in `*place`.
template <typename Real>
int resize_into(Caller caller, void** place, size_t bytes, Real real) {
    int error = 0;
    resize(
        caller, place != nullptr ? *place : nullptr, bytes,
        [&] {
            error = real();
            return error == 0 ? *place : nullptr;
        },
        false);
    return error;
}

HS_REDIRECT(allocator, mi_heap_visit_blocks, nullptr);

bool release_visited(void* /*heap*/, void* /*area*/, char* start, size_t bytes, void* /*state*/) {
    // An aligned block begins somewhere inside the one that mimalloc lists.
    for (size_t offset = 0; start != nullptr && offset < bytes; offset += sizeof(void*)) {
        if (const BlockRecord record = forget(start + offset)) {
            count_release(start + offset, record);
            break;
        }
    }
    return true;
}

void destroy_heap(Caller caller, void* heap, void (*real)(void*)) {
    using Visit = bool(void*, bool, decltype(&release_visited), void*);
    if (const CountedCall call(caller.return_address);
        call && redirect_mi_heap_visit_blocks.real != 0) {
        const LeavingProgram nested;
        redirect_mi_heap_visit_blocks.real_as<Visit>()(heap, true, release_visited, nullptr);
    }
    uncounted([=] { real(heap); });
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are lists
#define HS_LIST(...) __VA_ARGS__

#define HS_COPIES(name, parameters, arguments, Char) \
    HS_WRAPPER(Char*, name, parameters,              \
               count_string(caller, uncounted([=] { return next arguments; })))

#define HS_RESIZES_OR_FREES(name, parameters, arguments, size) \
    HS_WRAPPER(void*, name, parameters,                        \
               resize_or_free(caller, block, size, [=] { return next arguments; }))

#define HS_RESOLVES(name, parameters, arguments, buffer) \
    HS_WRAPPER(char*, name, parameters,                  \
               count_path(caller, uncounted([=] { return next arguments; }), buffer))

/// The function for the default heap, and the one for a given heap.
#define HS_ANY_HEAP(shape, name, parameters, arguments, last) \
    shape(mi_##name, parameters, arguments, last)             \
        shape(mi_heap_##name, (void* heap, HS_LIST parameters), (heap, HS_LIST arguments), last)

#define HS_ALIGNED(shape, name, parameters, arguments, size)                             \
    HS_ANY_HEAP(shape, name, parameters, arguments, size)                                \
    HS_ANY_HEAP(shape, name##_aligned, (HS_LIST parameters, size_t align),               \
                (HS_LIST arguments, align), size)                                        \
    HS_ANY_HEAP(shape, name##_aligned_at, (HS_LIST parameters, size_t align, size_t at), \
                (HS_LIST arguments, align, at), size)
// NOLINTEND(bugprone-macro-parentheses)

HS_ALIGNED(HS_ALLOCATES, malloc, (size_t bytes), (bytes), bytes)
HS_ALIGNED(HS_ALLOCATES, zalloc, (size_t bytes), (bytes), bytes)
HS_ALIGNED(HS_ALLOCATES, calloc, (size_t count, size_t each), (count, each), product(count, each))
HS_ANY_HEAP(HS_ALLOCATES, mallocn, (size_t count, size_t each), (count, each), product(count, each))
HS_ANY_HEAP(HS_ALLOCATES, malloc_small, (size_t bytes), (bytes), bytes)
HS_ALLOCATES(mi_zalloc_small, (size_t bytes), (bytes), bytes)
HS_ALLOCATES(mi_memalign, (size_t align, size_t bytes), (align, bytes), bytes)
HS_ALLOCATES(mi_aligned_alloc, (size_t align, size_t bytes), (align, bytes), bytes)
HS_ALLOCATES(_aligned_malloc, (size_t align, size_t bytes), (align, bytes), bytes)
HS_ALLOCATES(mi_valloc, (size_t bytes), (bytes), bytes)
HS_ALLOCATES(mi_pvalloc, (size_t bytes), (bytes), whole_pages(bytes))
HS_POSIX_MEMALIGN(mi_posix_memalign)

HS_ANY_HEAP(HS_COPIES, strdup, (const char* text), (text), char)
HS_ANY_HEAP(HS_COPIES, strndup, (const char* text, size_t most), (text, most), char)
// Version 3 also exports them under the C library's names.
HS_COPIES(strdup, (const char* text), (text), char)
HS_COPIES(strndup, (const char* text, size_t most), (text, most), char)
HS_COPIES(mi_mbsdup, (const char* text), (text), char)
HS_COPIES(mi_wcsdup, (const char16_t* text), (text), char16_t)
HS_ANY_HEAP(HS_RESOLVES, realpath, (const char* path, char* buffer), (path, buffer), buffer)
HS_WRAPPER(int, mi_dupenv_s, (char** value, size_t* length, const char* name),
           count_variable(caller, value, uncounted([=] { return next(value, length, name); })))

HS_ALIGNED(HS_RESIZES, realloc, (void* block, size_t bytes), (block, bytes), bytes)
HS_ALIGNED(HS_RESIZES, rezalloc, (void* block, size_t bytes), (block, bytes), bytes)
HS_ALIGNED(HS_RESIZES, recalloc, (void* block, size_t count, size_t each), (block, count, each),
           product(count, each))
HS_ANY_HEAP(HS_RESIZES, reallocn, (void* block, size_t count, size_t each), (block, count, each),
            product(count, each))
HS_RESIZES(mi_reallocarray, (void* block, size_t count, size_t each), (block, count, each),
           product(count, each))
HS_RESIZES(mi_aligned_recalloc, (void* block, size_t count, size_t each, size_t align),
           (block, count, each, align), product(count, each))
HS_RESIZES(mi_aligned_offset_recalloc,
           (void* block, size_t count, size_t each, size_t align, size_t at),
           (block, count, each, align, at), product(count, each))
HS_ANY_HEAP(HS_RESIZES_OR_FREES, reallocf, (void* block, size_t bytes), (block, bytes), bytes)
HS_RESIZES_OR_FREES(reallocf, (void* block, size_t bytes), (block, bytes), bytes)

#define HS_REALLOCARR(name)                                          \
    HS_WRAPPER(int, name, (void** place, size_t count, size_t each), \
               resize_into(caller, place, product(count, each),      \
                           [=] { return next(place, count, each); }))

#define HS_EXPANDS(name)                                 \
    HS_WRAPPER(void*, name, (void* block, size_t bytes), \
               count_expansion(caller, uncounted([=] { return next(block, bytes); }), bytes))

HS_REALLOCARR(mi_reallocarr)
HS_REALLOCARR(reallocarr)
HS_EXPANDS(mi_expand)
HS_EXPANDS(mi__expand)

/// `real()` is `mi_realloc` with a new-handler, so it is needed only once that has failed.
template <typename Real>
void* resize_or_throw(Caller caller, void* old, size_t bytes, Real real) {
    const auto plain = redirect_mi_realloc.real_as<void*(void*, size_t)>();
    void* block = resize(
        caller, old, bytes, [=] { return plain(old, bytes); },
        belongs_to_malloc(reinterpret_cast<const void*>(plain)));
    if (block == nullptr && (block = real()) != nullptr) {
        resize(
            caller, old, bytes, [=] { return block; }, false);
    }
    return block;
}

HS_NEWS(mi_new, (size_t bytes), (bytes), bytes)
HS_NEWS(mi_new_nothrow, (size_t bytes), (bytes), bytes)
HS_NEWS(mi_new_aligned, (size_t bytes, size_t align), (bytes, align), bytes)
HS_NEWS(mi_new_aligned_nothrow, (size_t bytes, size_t align), (bytes, align), bytes)
HS_NEWS(mi_new_n, (size_t count, size_t each), (count, each), product(count, each))
HS_NEWS(mi_heap_alloc_new, (void* heap, size_t bytes), (heap, bytes), bytes)
HS_NEWS(mi_heap_alloc_new_n, (void* heap, size_t count, size_t each), (heap, count, each),
        product(count, each))
HS_WRAPPER(void*, mi_new_realloc, (void* block, size_t bytes),
           resize_or_throw(caller, block, bytes, [=] { return next(block, bytes); }))
HS_WRAPPER(void*, mi_new_reallocn, (void* block, size_t count, size_t each),
           resize_or_throw(caller, block, product(count, each),
                           [=] { return next(block, count, each); }))

HS_RELEASES(mi_free, (void* block), (block))
// `mi_cfree` also accepts other allocators' blocks, so mimalloc cannot be asked for the size.
HS_WRAPPER(void, mi_cfree, (void* block),
           release(
               caller.return_address, block, [=] { next(block); }, false))
HS_RELEASES(vfree, (void* block), (block))
HS_RELEASES(mi_free_size, (void* block, size_t bytes), (block, bytes))
HS_RELEASES(mi_free_aligned, (void* block, size_t align), (block, align))
HS_RELEASES(mi_free_size_aligned, (void* block, size_t bytes, size_t align), (block, bytes, align))
HS_WRAPPER(void, mi_heap_destroy, (void* heap), destroy_heap(caller, heap, next))

}  // namespace mimalloc
}  // namespace
}  // namespace heapscope::native
