#pragma once

#include "heapscope/format/frees.h"

namespace heapscope::native {

/// Where an allocation function was called from. Make it with `HS_CALLER`, in that function.
struct Caller {
    const void* return_address;
    /// The called function's frame record, which begins with the caller's frame pointer.
    const std::uintptr_t* frame;

    // On arm64 that record can lie anywhere in the frame, and only GCC tells where the frame ends.
#if defined(__aarch64__) && !defined(__clang__)
#define HS_END_OF_FRAME __builtin_dwarf_cfa()
    const void* end_of_frame;

    std::uintptr_t stack_pointer() const {
        return reinterpret_cast<std::uintptr_t>(end_of_frame);
    }
#else
#define HS_END_OF_FRAME
    std::uintptr_t stack_pointer() const {
        return reinterpret_cast<std::uintptr_t>(frame + 2);
    }
#endif
    std::uintptr_t frame_pointer() const {
        return frame[0];
    }

    /// Whether those two are right. Otherwise every stack takes the full unwinder.
#if defined(__x86_64__) || (defined(__aarch64__) && !defined(__clang__))
    static constexpr bool has_registers = true;
#else
    static constexpr bool has_registers = false;
#endif

    format::CallerTag tag() const {
        return format::tag_of(reinterpret_cast<std::uintptr_t>(return_address) - 1);
    }
};

#define HS_CALLER                                                                           \
    ::heapscope::native::Caller {                                                           \
        __builtin_return_address(0),                                                        \
            static_cast<const std::uintptr_t*>(__builtin_frame_address(0)), HS_END_OF_FRAME \
    }

/// Prevents a tail call, which would give up the frame that a `Caller` points into.
struct KeptFrame {
    ~KeptFrame() { asm volatile(""); }
};

}  // namespace heapscope::native
