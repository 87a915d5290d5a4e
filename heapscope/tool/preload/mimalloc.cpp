// mimalloc. Its `mi_malloc` and `mi_free` are usually aliases of `malloc` and `free`, which the
// core replaces. So every function that makes or takes a block has to be replaced as well.
#include <climits>
#include <cstdlib>
#include <cstring>

#include "heapscope/tool/preload/replacements.h"

#define HS_MI_AS(tag, function) VG_REPLACE_FUNCTION_EZU(tag, libmimallocZa, mi_##function)
#define HS_MI(function) HS_MI_AS(00000, function)
#define HS_MI_WRAPPER(function) I_WRAP_SONAME_FNNAME_ZU(libmimallocZa, mi_##function)

#if __SIZEOF_POINTER__ == 8
#define HS_ALIGNED_NEW VG_REPLACE_FUNCTION_EZU(10030, VG_Z_LIBC_SONAME, _ZnwmSt11align_val_t)
#else
#define HS_ALIGNED_NEW VG_REPLACE_FUNCTION_EZU(10030, VG_Z_LIBC_SONAME, _ZnwjSt11align_val_t)
#endif

namespace heapscope::tool::preload {

using std::size_t;

extern "C" void* HS_ALIGNED_NEW(size_t size, size_t alignment);

namespace {

/// If there is no memory, `operator new` calls the new-handler until there is, or throws.
void* serve_as_new(const BlockRequest& request) {
    void* block = serve(request);
    while (block == nullptr && is_power_of_two(request.alignment)) {
        release(HS_ALIGNED_NEW(request.size, request.alignment));
        block = serve(request);
    }
    return block;
}

void* serve_or_free(const BlockRequest& request) {
    void* block = serve(request);
    if (block == nullptr) {
        release(request.old);
    }
    return block;
}

char* duplicate(const void* heap, const char* text, size_t most) {
    if (text == nullptr) {
        return nullptr;
    }
    const size_t length = strnlen(text, most);
    auto* copy = static_cast<char*>(serve({.size = length + 1, .zeroed = true, .owner = heap}));
    if (copy != nullptr) {
        std::memcpy(copy, text, length);
    }
    return copy;
}

char* resolve(const void* heap, const char* path, char* into) {
    char resolved[PATH_MAX];
    return into != nullptr ? realpath(path, into)
                           : duplicate(heap, realpath(path, resolved), PATH_MAX);
}

void tell_and_call(PreloadRequest request, OrigFn original, void* heap) {
    VALGRIND_DO_CLIENT_REQUEST_STMT(request, heap, 0, 0, 0, 0);
    CALL_FN_v_W(original, heap);
}

}  // namespace

#define HS_LIST(...) __VA_ARGS__

/// `mi_NAME` and `mi_heap_NAME`. The last arguments are the fields of the request.
// NOLINTBEGIN(bugprone-macro-parentheses): it defines functions
#define HS_ANY_HEAP(tag, name, parameters, ...)                \
    void* HS_MI_AS(tag, name)(HS_LIST parameters) {            \
        return serve({__VA_ARGS__});                           \
    }                                                          \
    void* HS_MI(heap_##name)(void* heap, HS_LIST parameters) { \
        return serve({__VA_ARGS__, .owner = heap});            \
    }
// NOLINTEND(bugprone-macro-parentheses)

/// Those two, each also with `_aligned` and with `_aligned_at`.
#define HS_FAMILY(tag, name, parameters, block, bytes, zero)                                     \
    HS_ANY_HEAP(tag, name, parameters, .old = (block), .size = (bytes), .zeroed = (zero))        \
    HS_ANY_HEAP(00000, name##_aligned, (HS_LIST parameters, size_t alignment), .old = (block),   \
                .size = (bytes), .alignment = alignment, .zeroed = (zero))                       \
    HS_ANY_HEAP(00000, name##_aligned_at, (HS_LIST parameters, size_t alignment, size_t offset), \
                .old = (block), .size = (bytes), .alignment = alignment, .offset = offset,       \
                .zeroed = (zero))

extern "C" {

// clang-format off
HS_FAMILY(10010, malloc, (size_t size), nullptr, size, false)
HS_FAMILY(00000, zalloc, (size_t size), nullptr, size, true)
HS_FAMILY(10070, calloc, (size_t count, size_t size), nullptr, product(count, size), true)
// It takes priority, since mimalloc's realloc returns a block for the size 0.
HS_FAMILY(10091, realloc, (void* old, size_t size), old, size, false)
HS_FAMILY(00000, rezalloc, (void* old, size_t size), old, size, true)
HS_FAMILY(00000, recalloc, (void* old, size_t count, size_t size), old, product(count, size), true)
HS_ANY_HEAP(00000, malloc_small, (size_t size), .size = size)
HS_ANY_HEAP(00000, mallocn, (size_t count, size_t size), .size = product(count, size))
HS_ANY_HEAP(00000, reallocn, (void* old, size_t count, size_t size),
            .old = old, .size = product(count, size))
// clang-format on

void* HS_MI(zalloc_small)(size_t size) {
    return serve({.size = size, .zeroed = true});
}

void* HS_MI(reallocf)(void* old, size_t size) {
    return serve_or_free({.old = old, .size = size});
}

void* HS_MI(heap_reallocf)(void* heap, void* old, size_t size) {
    return serve_or_free({.old = old, .size = size, .owner = heap});
}

void* HS_MI(expand)(void* old, size_t size) {
    return old != nullptr ? serve({.old = old, .size = size, .may_move = false}) : nullptr;
}

void* HS_MI(_expand)(void* old, size_t size) {
    return HS_MI(expand)(old, size);
}

// Strings.

char* HS_MI(strdup)(const char* text) {
    return duplicate(nullptr, text, SIZE_MAX);
}

char* HS_MI(heap_strdup)(void* heap, const char* text) {
    return duplicate(heap, text, SIZE_MAX);
}

char* HS_MI(strndup)(const char* text, size_t most) {
    return duplicate(nullptr, text, most);
}

char* HS_MI(heap_strndup)(void* heap, const char* text, size_t most) {
    return duplicate(heap, text, most);
}

char* HS_MI(realpath)(const char* path, char* into) {
    return resolve(nullptr, path, into);
}

char* HS_MI(heap_realpath)(void* heap, const char* path, char* into) {
    return resolve(heap, path, into);
}

// The counterparts of other systems' functions.

int HS_MI_AS(10160, posix_memalign)(void** result, size_t alignment, size_t size) {
    return allocate_into(result, alignment, size);
}

void* HS_MI_AS(10110, memalign)(size_t alignment, size_t size) {
    return serve({.size = size, .alignment = alignment});
}

void* HS_MI_AS(10170, aligned_alloc)(size_t alignment, size_t size) {
    return serve({.size = size, .alignment = alignment});
}

void* HS_MI_AS(10120, valloc)(size_t size) {
    return serve({.size = size, .alignment = page_size()});
}

void* HS_MI_AS(10190, pvalloc)(size_t size) {
    return serve({.size = whole_pages(size), .alignment = page_size()});
}

void* HS_MI_AS(10090, reallocarray)(void* old, size_t count, size_t size) {
    return serve({.old = old, .size = product(count, size)});
}

int HS_MI(reallocarr)(void** place, size_t count, size_t size) {
    void* block =
        place != nullptr ? serve({.old = *place, .size = product(count, size)}) : fail(EINVAL);
    if (block == nullptr) {
        return errno;
    }
    *place = block;
    return 0;
}

void* HS_MI(aligned_recalloc)(void* old, size_t count, size_t size, size_t alignment) {
    return HS_MI(recalloc_aligned)(old, count, size, alignment);
}

void* HS_MI(aligned_offset_recalloc)(void* old, size_t count, size_t size, size_t alignment,
                                     size_t offset) {
    return HS_MI(recalloc_aligned_at)(old, count, size, alignment, offset);
}

// C++.

void* HS_MI_AS(10030, new)(size_t size) {
    return serve_as_new({.size = size});
}

void* HS_MI_AS(10030, new_aligned)(size_t size, size_t alignment) {
    return serve_as_new({.size = size, .alignment = alignment});
}

void* HS_MI_AS(10010, new_nothrow)(size_t size) {
    return allocate(size);
}

void* HS_MI_AS(10010, new_aligned_nothrow)(size_t size, size_t alignment) {
    return serve({.size = size, .alignment = alignment});
}

void* HS_MI(new_n)(size_t count, size_t size) {
    return serve_as_new({.size = product(count, size)});
}

void* HS_MI(new_realloc)(void* old, size_t size) {
    return serve_as_new({.old = old, .size = size});
}

void* HS_MI(new_reallocn)(void* old, size_t count, size_t size) {
    return serve_as_new({.old = old, .size = product(count, size)});
}

void* HS_MI(heap_alloc_new)(void* heap, size_t size) {
    return serve_as_new({.size = size, .owner = heap});
}

void* HS_MI(heap_alloc_new_n)(void* heap, size_t count, size_t size) {
    return serve_as_new({.size = product(count, size), .owner = heap});
}

// Freeing and measuring. The arguments after the block are of no use here.

#define HS_FREE(name)                         \
    void HS_MI_AS(10050, name)(void* block) { \
        release(block);                       \
    }
#define HS_SIZE(name)                           \
    size_t HS_MI_AS(10180, name)(void* block) { \
        return usable_size(block);              \
    }

HS_FREE(free)
HS_FREE(cfree)
HS_FREE(free_size)
HS_FREE(free_aligned)
HS_FREE(free_size_aligned)
HS_SIZE(usable_size)
HS_SIZE(malloc_size)
HS_SIZE(malloc_usable_size)

// Programs ask in this way whether mimalloc is in use.

bool HS_MI(is_in_heap_region)(const void* block) {
    return VALGRIND_DO_CLIENT_REQUEST_EXPR(0, is_block_request, block, 0, 0, 0, 0) != 0;
}

bool HS_MI(check_owned)(const void* block) {
    return HS_MI(is_in_heap_region)(block);
}

// The library still makes the heaps, though they stay empty.

void HS_MI_WRAPPER(heap_destroy)(void* heap) {
    OrigFn original;
    VALGRIND_GET_ORIG_FN(original);
    tell_and_call(destroy_owner_request, original, heap);
}

void HS_MI_WRAPPER(heap_delete)(void* heap) {
    OrigFn original;
    VALGRIND_GET_ORIG_FN(original);
    tell_and_call(dissolve_owner_request, original, heap);
}

void* HS_MI_WRAPPER(heap_set_default)(void* heap) {
    OrigFn original;
    VALGRIND_GET_ORIG_FN(original);
    VALGRIND_DO_CLIENT_REQUEST_STMT(default_owner_request, heap, 0, 0, 0, 0);
    void* previous = nullptr;
    CALL_FN_W_W(previous, original, heap);
    return previous;
}

}  // extern "C"

}  // namespace heapscope::tool::preload
