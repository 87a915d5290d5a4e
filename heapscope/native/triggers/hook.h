// What patched code hands to the preloaded library. A thread may still be on its way through a
// hook long after the triggers were stopped, so nothing here is ever freed.
#pragma once

#include <atomic>
#include <span>

#include "heapscope/base/red_zone.h"
#include "heapscope/recorder/triggers/trigger.h"

namespace heapscope::native {

/// A trigger and what has become of it. It owns a null-terminated copy of its function's name.
struct ArmedTrigger : recorder::Trigger {
    /// Some loaded object has had code that it names.
    std::atomic<bool> is_found = false;
    /// Some of that code could not be patched, and a warning has said so.
    std::atomic<bool> is_refused = false;
    /// Its code ran for the profiler or inside the allocator, which fires nothing.
    std::atomic<bool> is_passed_over = false;
    std::atomic<bool> has_fired = false;
};

struct HookAction {
    std::span<ArmedTrigger* const> triggers;
    /// The profiler itself may call this code, as it does the C library's.
    bool is_shared = false;
    /// The loader calls this code when it has mapped or unmapped objects.
    bool announces_objects = false;
};

/// One place in the program's code. It does nothing while its action is null.
struct Hook {
    std::atomic<const HookAction*> action = nullptr;
};

}  // namespace heapscope::native
