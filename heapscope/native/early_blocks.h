// A short cut for the set-up, which may be most of a run. Until recording first starts, a block has
// no site and the recorder only adds up sizes. So a small block takes one word of a table,
// for its size and its caller, and a path with few instructions.
#pragma once

#include "heapscope/native/events.h"

namespace heapscope::native {

[[gnu::always_inline]] inline bool is_early() {
    return the_switches.early.load(std::memory_order_relaxed);
}

/// False if the event has to go the long way, as when recording has started meanwhile.
[[gnu::always_inline]] inline bool count_early(std::size_t bytes, std::int64_t sign) {
    Thread* thread = this_thread.state;
    return thread != nullptr && the_shared_recorder->try_count_before_start(
                                    *thread, static_cast<std::int64_t>(bytes), sign);
}

void count_early_block_slowly(const void* block, EarlyBlock early);

// Out of line, so that the short cut does not save the registers that the long way needs.
template <typename Real>
[[gnu::noinline, gnu::flatten]] void* allocate_apart(Caller caller, std::size_t bytes, Real real) {
    return allocate(caller, bytes, real);
}

template <typename Real>
[[gnu::noinline, gnu::flatten]] void release_apart(const void* caller, void* block, Real real) {
    release(caller, block, real);
}

/// `allocate`, by the short cut if it is open.
template <typename Real>
[[gnu::always_inline]] inline void* allocate_quickly(Caller caller, std::size_t bytes, Real real) {
    if (!is_early() || this_thread.context != Context::program ||
        bytes - 1 >= EarlyBlock::most_bytes) {
        void* block = allocate_apart(caller, bytes, real);
        // No tail call: `caller` points into this frame.
        asm volatile("" : "+r"(block));
        return block;
    }
    const LeavingProgram nested;
    void* block = real();
    if (block != nullptr) [[likely]] {
        const EarlyBlock early{static_cast<std::uint8_t>(bytes),
                               index_of(caller.tag()) & format::caller_tag_mask};
        EarlyBlock* slot = the_early_blocks.find(block);
        if (slot != nullptr && slot->bytes == 0 && count_early(bytes, 1)) [[likely]] {
            *slot = early;
            this_thread.state->last_block = block;
        } else {
            count_early_block_slowly(block, early);
        }
    }
    return block;
}

/// `release`, likewise. That still sees each unloading: the loader's record of a library is large.
template <typename Real>
[[gnu::always_inline]] inline void release_quickly(const void* caller, void* block, Real real) {
    // The allocator will want the block's header and start. Their misses overlap with the table's.
    __builtin_prefetch(static_cast<const char*>(block) - sizeof(std::size_t), 1);
    __builtin_prefetch(block, 1);
    EarlyBlock* slot = is_early() && this_thread.context == Context::program
                           ? the_early_blocks.find(block)
                           : nullptr;
    if (slot == nullptr || slot->bytes == 0) {
        release_apart(caller, block, real);
        return;
    }
    const LeavingProgram nested;
    if (const EarlyBlock early = std::exchange(*slot, {}); !count_early(early.bytes, -1))
        [[unlikely]] {
        count_any_release(block, early.record());
    }
    real();
}

}  // namespace heapscope::native
