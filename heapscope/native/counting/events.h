// What every wrapper of an allocation function does around the real one, which runs without any
// lock. A block is counted after it is allocated and before it is freed, so no address is ever live
// twice.
#pragma once

#include <link.h>

#include "heapscope/native/counting/recorder_guard.h"
#include "heapscope/native/counting/stack_walker.h"
#include "heapscope/native/hooks/allocator_facts.h"
#include "heapscope/native/hooks/set_up_heap.h"
#include "heapscope/native/session_use.h"

namespace heapscope::native {

void run_due_timers();
/// Prints a warning and adds it to the profile. Call it without a lock.
void warn(std::string_view code, std::string_view message);
/// Handles a slot that is null, or that still holds a block whose free was not seen. Returns
/// whether the slot can now be used.
bool clear_slot(Thread& thread, const void* block, const BlockTable::Slot* slot);
void warn_of_missed_blocks();

/// Tells whether a call comes from the program and should be counted. If so, the session cannot be
/// destroyed while this object lives.
class CountedCall {
public:
    [[gnu::always_inline]] explicit CountedCall(const void* caller)
        : is_counted_(seems_counted(caller)), use_(is_counted_) {
        is_counted_ = is_counted_ && is_counting();
    }

    explicit operator bool() const { return is_counted_; }

private:
    [[gnu::always_inline]] static bool seems_counted(const void* caller) {
        if (this_thread.context != Context::program) [[unlikely]] {
            return false;
        }
        if (!is_counting()) [[unlikely]] {
            ensure_started(caller);
            return is_counting();
        }
        return true;
    }

    bool is_counted_;
    SessionUse use_;
};

[[gnu::always_inline]] inline recorder::Block accounted(BlockRecord record) {
    return the_recorder().heap_block(record.site, record.stamp, record.bytes);
}

/// Call before each event.
[[gnu::always_inline]] inline SharedRecorder& recorder_after_timers() {
    if (the_switches.has_timers.load(std::memory_order_relaxed)) [[unlikely]] {
        run_due_timers();
    }
    return *the_shared_recorder;
}

/// Enters the block in the table. Returns false if there is no memory for that.
[[gnu::always_inline]] inline bool remember(Thread& thread, const void* block, BlockRecord record) {
    BlockTable::Slot* slot = the_blocks.find_or_add(block);
    if (slot == nullptr || BlockTable::is_taken(slot)) [[unlikely]] {
        if (!clear_slot(thread, block, slot)) {
            return false;
        }
    }
    BlockTable::put(slot, record);
    return true;
}

[[gnu::always_inline]] inline void keep_stamp(const void* block, recorder::Stamp stamp) {
    if (stamp == recorder::Stamp{}) {
        return;
    }
    if (recorder::Stamp* slot = the_stamps.find_or_add(block)) [[likely]] {
        store_slot(*slot, stamp);
    } else {
        warn_of_missed_blocks();
    }
}

inline BlockRecord unrecorded_block(std::size_t bytes, Caller caller) {
    return {recorder::SiteId::unrecorded, recorder::Stamp{index_of(caller.tag())}, bytes};
}

/// Takes the block out of the tables. The record is empty if it was in none.
[[gnu::always_inline]] inline BlockRecord forget(const void* block) {
    BlockTable::Slot* slot = the_blocks.find(block);
    if (slot != nullptr && BlockTable::is_taken(slot)) [[likely]] {
        BlockRecord record = BlockTable::get(slot);
        BlockTable::vacate(slot);
        if (recorder::Stamp* stamp = the_stamps.find(block);
            stamp != nullptr && *stamp != recorder::Stamp{}) {
            record.stamp = *stamp;
            store_slot(*stamp, {});
        }
        return record;
    }
    EarlyBlock* early = the_early_blocks.find(block);
    if (early == nullptr || early->bytes == 0) {
        return {};
    }
    const BlockRecord record = early->record();
    store_slot(*early, {});
    return record;
}

[[gnu::always_inline]] inline void charge(Thread& thread, const void* block, BlockRecord record) {
    if (remember(thread, block, record)) [[likely]] {
        thread.last_block = block;
        keep_stamp(block, recorder_after_timers().allocated(thread, accounted(record)));
    }
}

[[gnu::always_inline]] inline void discharge(const void* block, BlockRecord record) {
    Thread& thread = current_thread();
    recorder_after_timers().freed(thread, accounted(record), thread.last_block == block);
}

// Recorded blocks are counted out of line, which keeps the inlined path for the others short.
void count_recorded_block(const void* block, std::size_t bytes, Caller caller);
void count_any_release(const void* block, BlockRecord record);

[[gnu::always_inline]] inline void count_new_block(const void* block, std::size_t bytes,
                                                   Caller caller) {
    if (the_switches.recording.load(std::memory_order_relaxed)) {
        count_recorded_block(block, bytes, caller);
    } else {
        charge(current_thread(), block, unrecorded_block(bytes, caller));
    }
}

[[gnu::always_inline]] inline void count_release(const void* block, BlockRecord record) {
    if (record.site == recorder::SiteId::unrecorded) {
        discharge(block, {recorder::SiteId::unrecorded, record.stamp, record.bytes});
    } else {
        count_any_release(block, record);
    }
}

/// Returns the record for a block that is in no table. After an attach, such a block was allocated
/// before the session, and `malloc_usable_size` gives its size if `is_from_malloc`. In every other
/// case the record is empty.
BlockRecord preexisting_block(const void* block, bool is_from_malloc);

/// Call before the real function, and `count_resize` after it.
[[gnu::always_inline]] inline BlockRecord begin_resize(const void* old, bool is_from_malloc) {
    // Relaxed, because the flag is read only while the kernel holds this thread at rest.
    current_thread().is_resizing.store(true, std::memory_order_relaxed);
    std::atomic_signal_fence(std::memory_order_seq_cst);
    const BlockRecord record = forget(old);
    return record ? record : preexisting_block(old, is_from_malloc);
}

/// `before` is the record that was taken from `old`; `block` is the result, or null for a failure.
void count_resize(const void* old, BlockRecord before, const void* block, std::size_t bytes,
                  Caller caller);

/// `real()` gives a block of `bytes`, or null.
template <typename Real>
[[gnu::always_inline]] inline void* allocate(Caller caller, std::size_t bytes, Real real) {
    const CountedCall call(caller.return_address);
    if (!call) [[unlikely]] {
        return real();
    }
    const LeavingProgram nested;
    void* block = real();
    if (block != nullptr) [[likely]] {
        count_new_block(block, bytes, caller);
    }
    return block;
}

/// The loader frees its records of a library after unmapping it, and before loading another.
/// Unlike a wrapper of dlclose, this also sees what the C library unloads for itself.
inline bool is_unloading() {
    return _r_debug.r_state == r_debug::RT_DELETE;
}

/// `real()` frees the block.
template <typename Real>
[[gnu::always_inline]] inline void release(const void* caller, void* block, Real real,
                                           bool is_from_malloc) {
    if (the_set_up_heap.contains(block)) [[unlikely]] {
        the_set_up_heap.release(block);
        return;
    }
    const CountedCall call(caller);
    if (!call) [[unlikely]] {
        real();
        return;
    }
    const LeavingProgram nested;
    if (is_unloading()) [[unlikely]] {
        the_stack_walker->note_unload();
    }
    if (const BlockRecord record = forget(block)) {
        count_release(block, record);
    } else if (const BlockRecord earlier = preexisting_block(block, is_from_malloc)) {
        count_any_release(block, earlier);
    }
    real();
}

/// `real()` acts like `realloc`.
template <typename Real>
[[gnu::always_inline]] inline void* resize(Caller caller, void* old, std::size_t bytes, Real real,
                                           bool is_from_malloc) {
    const CountedCall call(caller.return_address);
    if (!call) [[unlikely]] {
        return real();
    }
    const LeavingProgram nested;
    const BlockRecord before = begin_resize(old, is_from_malloc);
    void* block = real();
    count_resize(old, before, block, bytes, caller);
    return block;
}

}  // namespace heapscope::native
