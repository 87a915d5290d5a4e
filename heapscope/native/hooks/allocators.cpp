// The four allocation functions that the C library itself relies on.
#include <cstdlib>
#include <cstring>

#include "heapscope/native/counting/fast_paths.h"
#include "heapscope/native/hooks/allocator_facts.h"
#include "heapscope/native/hooks/next.h"

namespace heapscope::native {
namespace {

using std::size_t;

HS_NEXT(next_malloc, "malloc", void*(size_t));
HS_NEXT(next_calloc, "calloc", void*(size_t, size_t));
HS_NEXT(next_realloc, "realloc", void*(void*, size_t));
HS_NEXT(next_free, "free", void(void*));

/// Returns null unless the C library is allocating for the profiler. An attached library never uses
/// this heap, because after a detach the real `free` would get the block.
[[gnu::always_inline]] inline void* for_set_up(size_t bytes) {
    return this_thread.context == Context::set_up && is_preloaded()
               ? the_set_up_heap.allocate(bytes)
               : nullptr;
}

void* move_out_of_set_up(const void* old, size_t bytes) {
    void* block = for_set_up(bytes);
    block = block != nullptr ? block : next_malloc.get()(bytes);
    if (block != nullptr && old != nullptr) {
        std::memcpy(block, old, std::min(bytes, SetUpHeap::size_of(old)));
    }
    return block;
}

/// The program may have used every byte that `malloc_usable_size` reports, so only the bytes after
/// those are cleared.
[[gnu::noinline]] void* resize_and_clear(void* old, size_t bytes) {
    const size_t kept = std::min(usable_bytes_of(old).value_or(bytes), bytes);
    auto* block = static_cast<std::byte*>(next_realloc.get()(old, bytes));
    if (block != nullptr) {
        inspect::clear_stale_pointers(AddressRange::of(block + kept, bytes - kept));
    }
    return block;
}

/// The loader gives each new thread a table with two words for each module that has thread-local
/// storage. The entries of the profiler's modules are not the program's.
size_t bytes_to_count(size_t count, size_t each, const void* caller) {
    const bool is_tls_table =
        each == 2 * sizeof(void*) && is_in_loader(caller) && count > own_tls_modules();
    return (is_tls_table ? count - own_tls_modules() : count) * each;
}

}  // namespace

HS_REPLACE([[gnu::flatten]] void*, malloc, (size_t bytes)) {
    return allocate_quickly(HS_CALLER, bytes, [](size_t size) {
        void* block = for_set_up(size);
        return block != nullptr ? block : next_malloc.get()(size);
    });
}

HS_REPLACE([[gnu::flatten]] void, free, (void* block)) {
    if (block != nullptr) {
        release_quickly(__builtin_return_address(0), block,
                        [](void* freed) { next_free.get()(freed); });
    }
}

HS_REPLACE([[gnu::flatten]] void*, calloc, (size_t count, size_t each)) {
    const Caller caller = HS_CALLER;
    const size_t bytes = bytes_to_count(count, each, caller.return_address);
    return allocate_quickly(caller, bytes, [=](size_t /*size*/) {
        void* block = for_set_up(count * each);
        return block != nullptr ? block : next_calloc.get()(count, each);
    });
}

HS_REPLACE(void*, realloc, (void* old, size_t bytes)) {
    if (the_set_up_heap.contains(old) || (old == nullptr && this_thread.context == Context::set_up))
        [[unlikely]] {
        return move_out_of_set_up(old, bytes);
    }
    return resize(
        HS_CALLER, old, bytes,
        [=] {
            return clears_new_blocks() ? resize_and_clear(old, bytes)
                                       : next_realloc.get()(old, bytes);
        },
        true);
}

}  // namespace heapscope::native
