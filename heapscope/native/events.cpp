#include "heapscope/native/events.h"

#include "heapscope/native/host_process.h"

namespace heapscope::native {
namespace {

BlockRecord new_block(Thread& thread, std::size_t bytes, Caller caller) {
    return the_switches.recording.load(std::memory_order_relaxed)
               ? BlockRecord{the_stack_walker->site_of(thread, caller), {}, bytes}
               : unrecorded_block(bytes, caller);
}

}  // namespace

/// So that a process that has slept takes its snapshot before its heap changes.
[[gnu::noinline]] void run_due_timers() {
    static std::uint64_t last_look_us = 0;
    if (const std::uint64_t now = coarse_monotonic_us(); std::exchange(last_look_us, now) != now) {
        the_recorder->tick(true);
    }
}

void warn(std::string_view code, std::string_view message) {
    const InContext nested(Context::nested);
    const Visiting visiting;
    if (is_counting()) {
        the_recorder->warn(code, message);
    }
}

[[gnu::noinline]] void warn_of_missed_blocks() {
    static bool has_warned = false;
    if (!std::exchange(has_warned, true)) {
        the_recorder->warn("blocks-missed",
                           "there is no address space left for the table of blocks, so some blocks "
                           "are not counted. Raise the limit that `ulimit -v` shows.");
    }
}

[[gnu::noinline]] bool clear_slot(Thread& thread, const void* block, const BlockTable::Slot* slot) {
    tell_recorder(thread, [&](recorder::Recorder& recorder) {
        if (slot != nullptr) {
            recorder.freed(accounted(forget(block)), false);
        } else {
            warn_of_missed_blocks();
        }
    });
    return slot != nullptr;
}

[[gnu::flatten]] void count_recorded_block(const void* block, std::size_t bytes, Caller caller) {
    Thread& thread = current_thread();
    charge(thread, block, {the_stack_walker->site_of(thread, caller), {}, bytes});
}

[[gnu::flatten]] void count_any_release(const void* block, BlockRecord record) {
    discharge(block, record);
}

void count_resize(const void* old, BlockRecord before, const void* block, std::size_t bytes,
                  Caller caller) {
    if (!before) {
        if (block != nullptr) {
            count_new_block(block, bytes, caller);
        }
        return;
    }
    Thread& thread = current_thread();
    if (block == nullptr && bytes != 0) {
        if (remember(thread, old, before) && before.stamp != recorder::Stamp{}) {
            keep_stamp(old, before.stamp);
        }
        return;
    }
    const bool needs_site = block != nullptr && before.site != recorder::SiteId::ignored;
    const BlockRecord after =
        needs_site ? new_block(thread, bytes, caller) : BlockRecord{before.site, {}, bytes};
    if (block == nullptr || !remember(thread, block, after)) {
        count_release(old, before);
        return;
    }
    const bool temporary = std::exchange(thread.last_block, block) == old;
    tell_recorder(thread, [&](recorder::Recorder& recorder) {
        recorder.reallocated(accounted(before), accounted(stamped(block, after)), temporary);
    });
}

}  // namespace heapscope::native
