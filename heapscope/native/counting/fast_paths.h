// Fast paths for the most common events. Each changes nothing until it knows that it can finish
// without a call, so it needs few registers. An event that it declines takes the general path in
// `events.h`.
//
// Until recording first starts, a block has no site and the recorder only adds up sizes. So a small
// *early* block takes one word of a table, for its size and its caller.
#pragma once

#include "heapscope/inspect/stale_pointers.h"
#include "heapscope/native/counting/events.h"

namespace heapscope::native {

using InEvent = SharedRecorder::InEvent;

/// Relaxed, because the caller checks the session again before it touches it.
[[gnu::always_inline]] inline FastPath current_fast_path() {
    return this_thread.context == Context::program && this_thread.state != nullptr
               ? the_switches.fast_path.load(std::memory_order_relaxed)
               : FastPath::none;
}

/// Call this once a `SessionUse` exists. It acquires for the same reason as `is_counting`.
[[gnu::always_inline]] inline bool is_still_current(FastPath fast_path) {
    return the_switches.fast_path.load(std::memory_order_acquire) == fast_path;
}

[[gnu::always_inline]] inline bool try_add_early(Thread& thread, const void* block,
                                                 EarlyBlock early) {
    const InEvent event(thread);
    EarlyBlock* slot = the_early_blocks.find(block);
    if (slot == nullptr || slot->bytes != 0 ||
        !the_shared_recorder->try_count_before_start(event, early.bytes, 1)) [[unlikely]] {
        return false;
    }
    *slot = early;
    thread.last_block = block;
    return true;
}

/// This need not check `is_unloading`, because the loader's record of a library is too large to be
/// an early block.
[[gnu::always_inline]] inline bool try_remove_early(Thread& thread, const void* block) {
    const InEvent event(thread);
    EarlyBlock* slot = the_early_blocks.find(block);
    if (slot == nullptr || slot->bytes == 0 ||
        !the_shared_recorder->try_count_before_start(event, slot->bytes, -1)) [[unlikely]] {
        return false;
    }
    *slot = {};
    return true;
}

[[gnu::always_inline]] inline bool try_add_recorded(Thread& thread, const void* block,
                                                    BlockRecord record) {
    BlockTable::Slot* slot = the_blocks.find(block);
    if (slot == nullptr || BlockTable::is_taken(slot)) [[unlikely]] {
        return false;
    }
    recorder::Block counted = accounted(record);
    if (const InEvent event(thread); the_shared_recorder->try_allocated(event, counted))
        [[likely]] {
        BlockTable::put(slot, record);
        thread.last_block = block;
    } else {
        return false;
    }
    keep_stamp(block, counted.stamp);
    return true;
}

[[gnu::always_inline]] inline bool try_remove_recorded(Thread& thread, const void* block) {
    const InEvent event(thread);
    BlockTable::Slot* slot = the_blocks.find(block);
    if (slot == nullptr || !BlockTable::is_taken(slot) || is_unloading()) [[unlikely]] {
        return false;
    }
    BlockRecord record = BlockTable::get(slot);
    recorder::Stamp* stamp = the_stamps.find(block);
    record.stamp = stamp != nullptr ? *stamp : recorder::Stamp{};
    if (!the_shared_recorder->try_freed(event, accounted(record), thread.last_block == block))
        [[unlikely]] {
        return false;
    }
    BlockTable::vacate(slot);
    if (record.stamp != recorder::Stamp{}) {
        *stamp = {};
    }
    return true;
}

// These count the blocks that the fast paths have declined.
void add_early_block(const void* block, EarlyBlock early);
void add_recorded_block(const void* block, BlockRecord record);

inline bool clears_new_blocks() {
    return the_switches.clears_new_blocks.load(std::memory_order_relaxed);
}

// Each path is a function of its own, so that it saves only the registers that it needs.

template <typename Real>
[[gnu::noinline, gnu::flatten]] void* allocate_in_full(std::size_t bytes, Caller caller,
                                                       Real real) {
    return allocate(caller, bytes, [=] {
        void* block = real(bytes);
        if (block != nullptr && clears_new_blocks()) [[unlikely]] {
            inspect::clear_stale_pointers(AddressRange::of(block, bytes));
        }
        return block;
    });
}

template <typename Real>
[[gnu::noinline, gnu::flatten]] void* allocate_early(std::size_t bytes, format::CallerTag caller,
                                                     Real real) {
    const LeavingProgram nested;
    const EarlyBlock early{bytes, caller};
    void* block = real(bytes);
    Thread& thread = *this_thread.state;
    const SessionUse use(thread);
    if (block != nullptr && is_counting() && !try_add_early(thread, block, early)) [[unlikely]] {
        add_early_block(block, early);
    }
    return block;
}

template <typename Real>
[[gnu::noinline, gnu::flatten]] void* allocate_recorded(std::size_t bytes, Caller caller,
                                                        Real real) {
    Thread& thread = *this_thread.state;
    const SessionUse use(thread);
    if (!is_still_current(FastPath::recorded)) [[unlikely]] {
        return allocate_in_full(bytes, caller, real);
    }
    const LeavingProgram nested;
    const BlockRecord record{the_stack_walker->known_site(thread, caller), {}, bytes};
    void* block = real(bytes);
    if (block != nullptr) [[likely]] {
        if (!record) [[unlikely]] {
            count_recorded_block(block, bytes, caller);
        } else if (!try_add_recorded(thread, block, record)) [[unlikely]] {
            add_recorded_block(block, record);
        }
    }
    return block;
}

template <typename Real>
[[gnu::noinline, gnu::flatten]] void release_in_full(void* block, const void* caller, Real real) {
    release(
        caller, block, [=] { real(block); }, true);
}

template <bool try_remove(Thread&, const void*), typename Real>
[[gnu::noinline, gnu::flatten]] void release_by(void* block, Real real) {
    Thread& thread = *this_thread.state;
    if (const SessionUse use(thread); is_counting()) [[likely]] {
        if (const LeavingProgram nested; try_remove(thread, block)) [[likely]] {
            real(block);
            return;
        }
    }
    release_in_full(block, nullptr, real);
}

/// Like `allocate`, but takes a fast path if one is enabled. `real` gets the size.
template <typename Real>
[[gnu::always_inline]] inline void* allocate_quickly(Caller caller, std::size_t bytes, Real real) {
    const FastPath fast_path = current_fast_path();
    if (fast_path == FastPath::early && EarlyBlock::fits(bytes)) [[likely]] {
        return allocate_early(bytes, caller.tag(), real);
    }
    const KeptFrame kept;
    if (fast_path == FastPath::recorded) [[likely]] {
        return allocate_recorded(bytes, caller, real);
    }
    return allocate_in_full(bytes, caller, real);
}

/// Like `release`, but takes a fast path if one is enabled. `real` gets the block.
template <typename Real>
[[gnu::always_inline]] inline void release_quickly(const void* caller, void* block, Real real) {
    // The allocator will touch the block's header and first bytes. Prefetching them overlaps their
    // cache misses with that of the table.
    __builtin_prefetch(static_cast<const char*>(block) - sizeof(std::size_t), 1);
    __builtin_prefetch(block, 1);
    const FastPath fast_path = current_fast_path();
    if (fast_path == FastPath::early) {
        release_by<try_remove_early>(block, real);
    } else if (fast_path == FastPath::recorded) [[likely]] {
        release_by<try_remove_recorded>(block, real);
    } else {
        release_in_full(block, caller, real);
    }
}

}  // namespace heapscope::native
