#include "heapscope/native/counting/events.h"

#include "heapscope/native/host/host_process.h"

namespace heapscope::native {
namespace {

BlockRecord new_block(Thread& thread, std::size_t bytes, Caller caller) {
    return the_switches.recording.load(std::memory_order_relaxed)
               ? BlockRecord{the_stack_walker->site_of(thread, caller), {}, bytes}
               : unrecorded_block(bytes, caller);
}

}  // namespace

// A process that has been idle must take a due snapshot before its heap changes, so its threads
// wait for the files. In a busy process they do not wait, because the next clock tick is soon
// enough.
[[gnu::noinline]] void run_due_timers() {
    constexpr std::uint64_t sleep_us = 10'000;
    static std::atomic<std::uint64_t> last_look_us = 0;
    const std::uint64_t now_us = coarse_monotonic_us();
    // Relaxed, because the time only limits how often threads try the lock.
    std::uint64_t before_us = last_look_us.load(std::memory_order_relaxed);
    if (before_us >= now_us) {
        return;
    }
    if (now_us - before_us > sleep_us) {
        // `last_look_us` is updated only afterwards, so every thread that wakes up waits here.
        lock_recorder(Parts::files);
    } else if (!last_look_us.compare_exchange_strong(before_us, now_us) ||
               !the_shared_recorder->try_lock_files()) {
        return;
    }
    if (const auto due =
            is_counting() ? the_recorder().look_at_timers(true) : recorder::DueStates{};
        due.any()) {
        const RecorderGuard guard(Parts::tables_and_accounts);
        the_recorder().take(due);
    }
    last_look_us = std::max(last_look_us.load(), now_us);
    unlock_recorder(Parts::files);
}

void warn(std::string_view code, std::string_view message) {
    const SessionUse use;
    if (!is_counting()) {
        return;
    }
    const InContext nested(Context::nested);
    if (const RecorderGuard guard(Parts::tables); is_counting()) {
        the_recorder().warn(code, message);
    }
    the_shared_recorder->write_if_free();
}

[[gnu::noinline]] void warn_of_missed_blocks() {
    static constinit OncePerSession warning;
    if (warning.take()) {
        warn("blocks-missed",
             "there is no address space left for the table of blocks, so some blocks are not "
             "counted. Raise the limit that `ulimit -v` shows.");
    }
}

[[gnu::noinline]] bool clear_slot(Thread& thread, const void* block, const BlockTable::Slot* slot) {
    if (slot != nullptr) {
        recorder_after_timers().freed(thread, accounted(forget(block)), false);
    } else {
        warn_of_missed_blocks();
    }
    return slot != nullptr;
}

[[gnu::flatten]] void count_recorded_block(const void* block, std::size_t bytes, Caller caller) {
    Thread& thread = current_thread();
    charge(thread, block, {the_stack_walker->site_of(thread, caller), {}, bytes});
}

[[gnu::flatten]] void count_any_release(const void* block, BlockRecord record) {
    discharge(block, record);
}

BlockRecord preexisting_block(const void* block, bool is_from_malloc) {
    const std::optional<std::size_t> bytes =
        is_from_malloc && block != nullptr && the_recorder().program().is_attached
            ? usable_bytes_of(const_cast<void*>(block))
            : std::nullopt;
    return bytes ? BlockRecord{recorder::SiteId::preexisting, {}, *bytes} : BlockRecord{};
}

[[gnu::flatten]] void count_resize(const void* old, BlockRecord before, const void* block,
                                   std::size_t bytes, Caller caller) {
    Thread& thread = current_thread();
    // The block must be back in the table before this thread can wait for an inspection, or all
    // that it points to would look lost. Its new site is therefore looked up afterwards.
    const bool has_failed = block == nullptr && bytes != 0;
    BlockRecord after{before.site, {}, bytes};
    const bool is_known = before && before.site != recorder::SiteId::preexisting;
    const bool is_kept =
        is_known && (has_failed ? remember(thread, old, before)
                                : block != nullptr && remember(thread, block, after));
    // Release, so that the flag is cleared only after the block is back in the table.
    thread.is_resizing.store(false, std::memory_order_release);
    if (!is_known) {
        if (before && !has_failed) {
            count_any_release(old, before);
        }
        if (block != nullptr) {
            count_new_block(block, bytes, caller);
        }
        return;
    }
    if (!is_kept) {
        count_release(old, before);
        return;
    }
    if (has_failed) {
        keep_stamp(old, before.stamp);
        return;
    }
    if (before.site != recorder::SiteId::ignored) {
        after = new_block(thread, bytes, caller);
    }
    if (after.site != before.site) {
        BlockTable::change_site(the_blocks.find(block), after.site);
    }
    const bool temporary = std::exchange(thread.last_block, block) == old;
    keep_stamp(block, recorder_after_timers().reallocated(thread, accounted(before),
                                                          accounted(after), temporary));
}

}  // namespace heapscope::native
