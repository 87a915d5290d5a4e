#include "heapscope/native/events.h"

#include "heapscope/native/host_process.h"

namespace heapscope::native {
namespace {

recorder::SiteId site_for_new_block(Thread& thread, Caller caller) {
    return the_switches.recording.load(std::memory_order_relaxed)
               ? the_stack_walker->site_of(thread, caller)
               : recorder::SiteId::unrecorded;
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

[[gnu::noinline]] bool clear_slot(Thread& thread, BlockTable::Slot* slot) {
    tell_recorder(thread, [&](recorder::Recorder& recorder) {
        static bool has_warned = false;
        if (slot != nullptr) {
            recorder.freed(accounted(BlockTable::take(slot)), false);
        } else if (!std::exchange(has_warned, true)) {
            recorder.warn("blocks-missed",
                          "there is no address space left for the table of blocks, so some blocks "
                          "are not counted. Raise the limit that `ulimit -v` shows.");
        }
    });
    return slot != nullptr;
}

[[gnu::flatten]] void count_recorded_block(const void* block, std::size_t bytes, Caller caller) {
    Thread& thread = current_thread();
    charge(thread, block, {the_stack_walker->site_of(thread, caller), bytes});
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
        remember(thread, old, before);
        return;
    }
    const bool needs_site = block != nullptr && before.site != recorder::SiteId::ignored;
    const BlockRecord after{needs_site ? site_for_new_block(thread, caller) : before.site, bytes};
    if (block == nullptr || !remember(thread, block, after)) {
        count_release(old, before);
        return;
    }
    const bool temporary = std::exchange(thread.last_block, block) == old;
    tell_recorder(thread, [&](recorder::Recorder& recorder) {
        recorder.reallocated(accounted(before), accounted(after), temporary);
    });
}

}  // namespace heapscope::native
