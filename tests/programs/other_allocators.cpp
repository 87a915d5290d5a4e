// Calls every allocation function of mimalloc, TBB or tcmalloc. It may be built as a library.
#include <cstdint>
#include <cstdio>
#include <new>

#include "scenario.h"

namespace {

void* blocks[128];
std::size_t count = 0;
std::size_t bytes = 0;

/// Each block has a size of its own, so that the total tells a wrong one.
std::size_t next_size() {
    return 1000 - 2 * count;
}

void hold(void* block, std::size_t size) {
    REQUIRE(block != nullptr);
    blocks[count++] = block;
    bytes += size;
}

}  // namespace

#define HOLD(call)                         \
    do {                                   \
        const std::size_t n = next_size(); \
        hold(call, n);                     \
    } while (false)

#if defined(TBB)
#include <tbb/scalable_allocator.h>

extern "C" void allocate_all() {
    void* block = nullptr;
    HOLD(scalable_malloc(n));
    HOLD(scalable_calloc(2, n / 2));
    HOLD(scalable_aligned_malloc(n, 256));
    HOLD(scalable_realloc(scalable_malloc(5), n));
    HOLD(scalable_aligned_realloc(scalable_aligned_malloc(5, 64), n, 64));
    HOLD(scalable_posix_memalign(&block, 64, n) == 0 ? block : nullptr);
    HOLD(tbb::scalable_allocator<char>().allocate(n));
    scalable_aligned_free(scalable_aligned_malloc(77, 64));
    REQUIRE(scalable_realloc(scalable_malloc(77), 0) == nullptr);
}

// A pointer in data has a relocation of its own kind.
void (*volatile release)(void*) = scalable_free;

#elif defined(TCMALLOC)
#include <gperftools/tcmalloc.h>

extern "C" void allocate_all() {
    constexpr std::align_val_t wide{64};
    HOLD(tc_malloc(n));
    HOLD(tc_calloc(2, n / 2));
    HOLD(tc_memalign(64, n));
    HOLD(tc_realloc(tc_malloc(5), n));
    HOLD(tc_new(n));
    HOLD(tc_newarray_nothrow(n, std::nothrow));
    HOLD(tc_new_aligned(n, wide));
    tc_free_sized(tc_malloc(77), 77);
    tc_delete_sized(tc_new(77), 77);
    tc_deletearray_aligned(tc_newarray_aligned(77, wide), wide);
}

void (*volatile release)(void*) = tc_free;

#else
#include <mimalloc.h>

#define HOLD_ANY_HEAP(name, ...)  \
    HOLD(mi_##name(__VA_ARGS__)); \
    HOLD(mi_heap_##name(heap, __VA_ARGS__))

#define HOLD_ALIGNED(name, ...)                      \
    HOLD_ANY_HEAP(name, __VA_ARGS__);                \
    HOLD_ANY_HEAP(name##_aligned, __VA_ARGS__, 256); \
    HOLD_ANY_HEAP(name##_aligned_at, __VA_ARGS__, 256, 24)

extern "C" void allocate_all() {
    mi_heap_t* heap = mi_heap_get_default();
    void* block = mi_malloc(5);
    REQUIRE(mi_is_in_heap_region(block) && mi_check_owned(block) && !mi_is_in_heap_region(&heap));
    HOLD(mi_reallocarr(&block, 2, n / 2) == 0 ? block : nullptr);
    HOLD(mi_posix_memalign(&block, 64, n) == 0 ? block : nullptr);
    HOLD_ALIGNED(malloc, n);
    HOLD_ALIGNED(zalloc, n);
    HOLD_ALIGNED(calloc, 2, n / 2);
    HOLD_ALIGNED(realloc, mi_malloc(5), n);
    HOLD_ALIGNED(rezalloc, mi_zalloc(5), n);
    HOLD_ALIGNED(recalloc, mi_zalloc(5), 2, n / 2);
    HOLD_ANY_HEAP(mallocn, 2, n / 2);
    HOLD_ANY_HEAP(malloc_small, n);
    HOLD_ANY_HEAP(reallocn, mi_malloc(5), 2, n / 2);
    HOLD_ANY_HEAP(reallocf, mi_malloc(5), n);
    HOLD(mi_zalloc_small(n));
    HOLD(mi_memalign(64, n));
    HOLD(mi_aligned_alloc(2, n));
    HOLD(mi_valloc(n));
    HOLD(mi_reallocarray(mi_malloc(5), 2, n / 2));
    HOLD(mi_aligned_recalloc(mi_zalloc(5), 2, n / 2, 64));
    HOLD(mi_aligned_offset_recalloc(mi_zalloc(5), 2, n / 2, 64, 8));
    HOLD(mi_expand(mi_malloc(n + 1), n));
    HOLD(mi_new(n));
    HOLD(mi_new_nothrow(n));
    HOLD(mi_new_aligned(n, 64));
    HOLD(mi_new_aligned_nothrow(n, 64));
    HOLD(mi_new_n(2, n / 2));
    HOLD(mi_new_realloc(mi_new(5), n));
    HOLD(mi_new_reallocn(mi_new(5), 2, n / 2));
    HOLD(mi_heap_alloc_new(heap, n));
    HOLD(mi_heap_alloc_new_n(heap, 2, n / 2));
    hold(mi_strdup("four"), 5);
    hold(mi_heap_strndup(heap, "seventeen", 5), 6);
    hold(mi_realpath("/.", nullptr), 2);

    mi_free_size(mi_malloc(77), 77);
    mi_free_aligned(mi_malloc_aligned(77, 64), 64);
    REQUIRE(mi_reallocf(mi_malloc(77), PTRDIFF_MAX) == nullptr);
    REQUIRE(mi_expand(blocks[0], 1 << 20) == nullptr);
    mi_heap_t* doomed = mi_heap_new();
    for (std::size_t size = 1; size < 3'000'000; size *= 3) {
        keep(mi_heap_malloc(doomed, size));
        keep(mi_heap_malloc_aligned_at(doomed, size + 50, 512, 20));
    }
    mi_heap_destroy(doomed);
}

void (*volatile release)(void*) = mi_free;
#endif

/// Prints the bytes and the blocks that the first snapshot must hold.
extern "C" int exercise() {
    count = bytes = 0;
    VALGRIND_START_MEM_RECORDING;
    allocate_all();
    char* object = static_cast<char*>(keep(new char[33]));
    VALGRIND_STOP_MEM_RECORDING;
    VALGRIND_TAKE_DETAILED_SNAPSHOT;
    delete[] object;
    for (std::size_t index = 0; index < count; ++index) {
        release(blocks[index]);
    }
    VALGRIND_TAKE_DETAILED_SNAPSHOT;
    std::printf("%zu %zu\n", bytes, count);
    return 0;
}

int main() {
    return exercise();
}
