// Replacements that the core's preload lacks, for the C library, jemalloc and tcmalloc.
#include <utility>

#include "heapscope/tool/heap/usage.h"
#include "heapscope/tool/preload/replacements.h"

namespace heapscope::tool::preload {
namespace {

/// `struct mallinfo` has `int`, and `struct mallinfo2` has `size_t`.
template <typename Number>
struct MallocInfo {
    Number arena, ordblks, smblks, hblks, hblkhd, usmblks, fsmblks, uordblks, fordblks, keepcost;
};

// Clang wants the results of C functions complete.
template struct MallocInfo<int>;
template struct MallocInfo<std::size_t>;

/// The core's replacements describe its own heap, which the tool does not use.
template <typename Number>
MallocInfo<Number> describe_heap() {
    HeapUsage usage;
    VALGRIND_DO_CLIENT_REQUEST_STMT(heap_usage_request, &usage, 0, 0, 0, 0);
    MallocInfo<Number> info{};
    info.arena = static_cast<Number>(usage.held_bytes);
    info.uordblks = static_cast<Number>(usage.used_bytes);
    info.fordblks = static_cast<Number>(usage.held_bytes - usage.used_bytes);
    return info;
}

void* serve_with_jemalloc_flags(void* old, std::size_t size, int flags) {
    constexpr int alignment_bits = 0x3f;
    constexpr int zero_flag = 0x40;
    return serve({.old = old,
                  .size = size,
                  .alignment = std::size_t{1} << (flags & alignment_bits),
                  .zeroed = (flags & zero_flag) != 0});
}

}  // namespace

extern "C" {

// These take priority over the core's, whose pvalloc aborts.
// NOLINTBEGIN(bugprone-macro-parentheses): it defines functions
#define HS_STANDARD(library)                                                       \
    void* VG_REPLACE_FUNCTION_EZU(10191, library, pvalloc)(std::size_t size) {     \
        return serve({.size = whole_pages(size), .alignment = page_size()});       \
    }                                                                              \
    MallocInfo<int> VG_REPLACE_FUNCTION_EZU(10219, library, mallinfo)() {          \
        return describe_heap<int>();                                               \
    }                                                                              \
    MallocInfo<std::size_t> VG_REPLACE_FUNCTION_EZU(10219, library, mallinfo2)() { \
        return describe_heap<std::size_t>();                                       \
    }
// NOLINTEND(bugprone-macro-parentheses)

HS_STANDARD(VG_Z_LIBC_SONAME)
HS_STANDARD(VgSoSynsomalloc)

// A program may mix these with malloc and free, and the libraries would crash on the tool's blocks.
#define HS_JEMALLOC(function) VG_REPLACE_FUNCTION_ZU(libjemallocZa, function)
#define HS_TCMALLOC(function) VG_REPLACE_FUNCTION_ZU(libtcmallocZa, function)

void* HS_JEMALLOC(mallocx)(std::size_t size, int flags) {
    return serve_with_jemalloc_flags(nullptr, size, flags);
}

void* HS_JEMALLOC(rallocx)(void* block, std::size_t size, int flags) {
    return serve_with_jemalloc_flags(block, size, flags);
}

/// Declines to resize, which callers must be ready for.
std::size_t HS_JEMALLOC(xallocx)(void* block, std::size_t /*size*/, std::size_t /*extra*/,
                                 int /*flags*/) {
    return usable_size(block);
}

std::size_t HS_JEMALLOC(sallocx)(void* block, int /*flags*/) {
    return usable_size(block);
}

std::size_t HS_JEMALLOC(nallocx)(std::size_t size, int /*flags*/) {
    return size;
}

void HS_JEMALLOC(dallocx)(void* block, int /*flags*/) {
    release(block);
}

void HS_JEMALLOC(sdallocx)(void* block, std::size_t /*size*/, int /*flags*/) {
    release(block);
}

void HS_TCMALLOC(tc_free_sized)(void* block, std::size_t /*size*/) {
    release(block);
}

/// From version 2.16, `MallocExtension::instance` calls `malloc` until that has initialised
/// tcmalloc, which the replacement never does. `tc_nallocx` does it too.
void* I_WRAP_SONAME_FNNAME_ZU(libtcmallocZa, _ZN15MallocExtension8instanceEv)() {
    OrigFn original;
    VALGRIND_GET_ORIG_FN(original);
    static Addr initialized = 0;
    if (std::exchange(initialized, original.nraddr) != original.nraddr) {
        const Addr function = VALGRIND_DO_CLIENT_REQUEST_EXPR(0, function_request, original.nraddr,
                                                              "tc_nallocx", 0, 0, 0);
        if (function != 0) {
            reinterpret_cast<std::size_t (*)(std::size_t, int)>(function)(1, 0);
        }
    }
    void* instance = nullptr;
    CALL_FN_W_v(instance, original);
    return instance;
}

}  // extern "C"

}  // namespace heapscope::tool::preload
