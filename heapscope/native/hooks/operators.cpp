// The operators new and delete. Until memory runs out, those of the C++ runtime and of the
// program's allocator do the same as malloc and free. So the wrappers call malloc and free
// directly, and use the real operators only for the new-handler and the exception. No exception
// then passes through a frame that needs cleaning up, and this library needs no C++ runtime.
#include "heapscope/native/hooks/operators.h"

#include <dlfcn.h>

#include <cstdlib>

#include "heapscope/base/text.h"
#include "heapscope/native/counting/fast_paths.h"
#include "heapscope/native/hooks/next.h"
#include "heapscope/native/hooks/redirects.h"
#include "heapscope/native/hooks/wrappers.h"

namespace heapscope::native {
namespace {

using std::size_t;

HS_NEXT(next_malloc, "malloc", void*(size_t));
HS_NEXT(next_posix_memalign, "posix_memalign", int(void**, size_t, size_t));
HS_NEXT(next_free, "free", void(void*));
HS_NEXT(next_new, "_Znwm", void*(size_t));

/// Whether the wrappers call malloc and free directly. They do not if the program has its own
/// operators, whose calls of malloc are counted there.
bool are_direct = false;
/// The operators belong to an allocator that is linked after the C library, and never call malloc.
bool uses_second_allocator = false;

bool is_runtime(const void* function) {
    Dl_info info{};
    const std::string_view name = dladdr(function, &info) != 0 ? base_name(info.dli_fname) : "";
    return name.starts_with("libstdc++.") || name.starts_with("libc++");
}

void* from_malloc(size_t bytes, size_t alignment) {
    bytes = std::max<size_t>(bytes, 1);
    if (alignment == 0) {
        return next_malloc.get()(bytes);
    }
    void* block = nullptr;
    alignment = std::max(alignment, sizeof block);
    return next_posix_memalign.get()(&block, alignment, bytes) == 0 ? block : nullptr;
}

/// For a C program that has found these operators by a weak symbol or with `dlsym`.
void* new_without_runtime(size_t bytes, size_t alignment, bool may_fail) {
    void* block = alignment == 0 ? std::malloc(bytes) : std::aligned_alloc(alignment, bytes);
    if (block == nullptr && !may_fail) {
        std::abort();  // Nothing is there to throw.
    }
    return block;
}

/// The new-handler may make room. The runtime's operator then calls malloc, which counts the
/// block; an allocator's does not.
template <typename Real>
[[gnu::noinline]] void* retry(Caller caller, size_t bytes, Real real) {
    return are_direct || uses_second_allocator ? allocate_or_throw(caller, bytes, real) : real();
}

[[gnu::always_inline]] inline bool is_direct(const void* caller) {
    if (!are_direct) [[unlikely]] {
        ensure_started(caller);
    }
    return are_direct;
}

template <typename Function, typename... Rest>
[[gnu::always_inline]] inline void* new_block(Caller caller, Next<Function>& symbol,
                                              size_t alignment, size_t bytes, Rest... rest) {
    const KeptFrame kept;
    void* block = is_direct(caller.return_address)
                      ? allocate_quickly(caller, bytes,
                                         [=](size_t size) { return from_malloc(size, alignment); })
                      : nullptr;
    return block != nullptr ? block : retry(caller, bytes, [=, &symbol] {
        Function* real = symbol.get_for(caller.return_address);
        constexpr bool may_fail = (std::is_pointer_v<Rest> || ...);
        return real != nullptr ? real(bytes, rest...)
                               : new_without_runtime(bytes, alignment, may_fail);
    });
}

// One type for all the forms, so that they share their code.
constexpr auto real_free = [](void* block) { next_free.get()(block); };

template <typename Function, typename... Rest>
[[gnu::noinline]] void delete_indirectly(const void* caller, Next<Function>& symbol, void* block,
                                         Rest... rest) {
    Function* real = is_direct(caller) ? nullptr : symbol.get_for(caller);
    if (real == nullptr) {
        std::free(block);
    } else if (uses_second_allocator) {
        release(
            caller, block, [=] { real(block, rest...); }, false);
    } else {
        real(block, rest...);
    }
}

template <typename Function, typename... Rest>
void delete_block(const void* caller, Next<Function>& symbol, void* block, Rest... rest) {
    if (!are_direct) [[unlikely]] {
        delete_indirectly(caller, symbol, block, rest...);
    } else if (block != nullptr) {
        release_quickly(caller, block, real_free);
    }
}

}  // namespace

void choose_operators() {
    const auto* real = reinterpret_cast<const void*>(next_new.get());
    const bool is_from_allocator =
        object_of(real) == object_of(reinterpret_cast<const void*>(next_malloc.get()));
    // The runtime builds its other forms on these, whoever defines them.
    const auto basic = {"malloc",
                        "free",
                        "_Znwm",
                        "_Znam",
                        "_ZdlPv",
                        "_ZdaPv",
                        "_ZnwmSt11align_val_t",
                        "_ZnamSt11align_val_t"};
    are_direct = is_from_allocator || ((real == nullptr || is_runtime(real)) &&
                                       std::ranges::none_of(basic, is_replaced_by_program));
    uses_second_allocator = !are_direct && allocator_at(real).has_value();
}

// The operators are defined by their mangled names. An alignment is passed as a size, and
// std::nothrow as a pointer.
#define HS_NEW(name, parameters, ...)                      \
    HS_REPLACE([[gnu::flatten]] void*, name, parameters) { \
        HS_NEXT(symbol, #name, void* parameters);          \
        return new_block(HS_CALLER, symbol, __VA_ARGS__);  \
    }

#define HS_DELETE(name, parameters, ...)                                \
    HS_REPLACE(void, name, parameters) {                                \
        HS_NEXT(symbol, #name, void parameters);                        \
        delete_block(__builtin_return_address(0), symbol, __VA_ARGS__); \
    }

#define HS_OPERATORS(make, drop)                                                                 \
    HS_NEW(make##m, (size_t bytes), 0, bytes)                                                    \
    HS_NEW(make##mRKSt9nothrow_t, (size_t bytes, void* tag), 0, bytes, tag)                      \
    HS_NEW(make##mSt11align_val_t, (size_t bytes, size_t align), align, bytes, align)            \
    HS_NEW(make##mSt11align_val_tRKSt9nothrow_t, (size_t bytes, size_t align, void* tag), align, \
           bytes, align, tag)                                                                    \
    HS_DELETE(drop##Pv, (void* block), block)                                                    \
    HS_DELETE(drop##Pvm, (void* block, size_t bytes), block, bytes)                              \
    HS_DELETE(drop##PvRKSt9nothrow_t, (void* block, void* tag), block, tag)                      \
    HS_DELETE(drop##PvSt11align_val_t, (void* block, size_t align), block, align)                \
    HS_DELETE(drop##PvmSt11align_val_t, (void* block, size_t bytes, size_t align), block, bytes, \
              align)                                                                             \
    HS_DELETE(drop##PvSt11align_val_tRKSt9nothrow_t, (void* block, size_t align, void* tag),     \
              block, align, tag)

HS_OPERATORS(_Znw, _Zdl)
HS_OPERATORS(_Zna, _Zda)

}  // namespace heapscope::native
