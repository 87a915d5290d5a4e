#include "heapscope/native/triggers/triggers.h"

#include "config.h"

#include "heapscope/native/counting/events.h"
#include "heapscope/native/hooks/dynamic_object.h"
#include "heapscope/native/session_use.h"
#include "heapscope/native/triggers/firing.h"
#include "heapscope/native/triggers/patcher.h"
#include "heapscope/recorder/triggers/unmatched_trigger.h"

namespace heapscope::native {
namespace {

using recorder::UnmatchedTrigger;

/// They stay after `stop_triggers`, for the warnings.
constinit std::span<ArmedTrigger* const> armed_triggers;

/// It changes under the reader's lock.
constinit std::atomic<bool> is_started = false;
constinit std::atomic<unsigned long long> seen_changes = 0;

/// The loader has announced objects at a moment when they could not be patched.
constinit std::atomic<bool> has_missed_objects = false;

Patcher& patcher() {
    return *the_stack_walker->reader().patcher;
}

/// Keeps the objects mapped, for a thread that is not inside the loader itself.
template <typename Work>
void with_objects_pinned(Work work) {
    const KeptErrno kept;
    const InContext nested(Context::nested);
    find_object([&](const dl_phdr_info& /*first*/) {
        work();
        return true;
    });
}

/// It grows whenever an object is loaded or unloaded.
unsigned long long count_changes() {
    unsigned long long changes = 0;
    find_object([&](const dl_phdr_info& first) {
        changes = first.dlpi_adds + first.dlpi_subs;
        return true;
    });
    return changes;
}

/// Copies the list, so that the caller need not wait for anything while it holds the loader's lock.
/// A child that was forked meanwhile would find that lock held for ever.
Vector<dl_phdr_info> list_objects() {
    std::size_t count = 0;
    for_each_object([&](const dl_phdr_info& /*object*/) { ++count; });
    Vector<dl_phdr_info> objects;
    objects.spare(count);
    for_each_object([&](const dl_phdr_info& object) { objects.push_back(object); });
    return objects;
}

/// The reader is locked anew for each object, since threads that reach new code are waiting for it.
void patch_objects(CodeUse use) {
    const unsigned long long changes = count_changes();
    const Vector<dl_phdr_info> objects = list_objects();
    for (const dl_phdr_info& object : objects) {
        the_stack_walker->yield_to_waiters();
        const StackWalker::ReaderGuard reading(*the_stack_walker);
        if (!is_started) {
            return;
        }
        if (&object == objects.begin()) {
            patcher().look_at_mappings();
        }
        for (const Warning& warning : patcher().patch(object, use)) {
            warn(warning.code, warning.message);
        }
    }
    seen_changes = changes;
}

/// For a thread inside `dlopen` or `dlclose`, where no other can load or unload anything.
void patch_changed_objects(CodeUse use) {
    const KeptErrno kept;
    const InContext nested(Context::nested);
    if (const SessionUse session; is_counting() && is_started && seen_changes != count_changes()) {
        patch_objects(has_missed_objects.exchange(false) ? CodeUse::running : use);
    }
}

/// The loader has mapped the new objects, and has run none of their constructors.
[[maybe_unused]] void on_new_objects() {
    if (_r_debug.r_state != r_debug::RT_CONSISTENT) {
        return;
    }
    if (this_thread.context == Context::set_up || holds_lock()) {
        has_missed_objects = true;
    } else {
        patch_changed_objects(CodeUse::idle);
    }
}

class NameSearch final : public FunctionSink {
public:
    explicit NameSearch(const ArmedTrigger& trigger) : unmatched_(trigger) {
        if (trigger.is_found) {
            unmatched_.note_function();
        }
    }

    /// Needs the reader. Returns whether there is more to do.
    bool search_next_batch() {
        return unmatched_.wants_functions() && patcher().list_functions(cursor_, *this);
    }
    const UnmatchedTrigger& result() const { return unmatched_; }

private:
    void offer(std::string_view name, std::string_view rust_name) override {
        unmatched_.offer(name, rust_name);
    }

    UnmatchedTrigger unmatched_;
    FunctionCursor cursor_;
};

void warn_of_missing_function(const ArmedTrigger& trigger) {
    const InContext nested(Context::nested);
    NameSearch search(trigger);
    for (bool has_more = true; has_more;) {
        the_stack_walker->yield_to_waiters();
        const StackWalker::ReaderGuard reading(*the_stack_walker);
        has_more = search.search_next_batch();
    }
    // Its library may have been loaded meanwhile.
    if (!trigger.is_found) {
        warn(UnmatchedTrigger::warning_code, search.result().not_loaded().view());
    }
}

TextBuffer explain_unfired(const ArmedTrigger& trigger) {
    if (trigger.is_passed_over) {
        return TextBuffer::of(trigger.as_option(),
                              " never matched: it ran only inside the allocator or for heapscope "
                              "itself. Name a function that calls it.");
    }
    NameSearch search(trigger);
    the_stack_walker->if_reader_is_free([&] {
        while (search.search_next_batch()) {
        }
    });
    return search.result().never_matched();
}

}  // namespace

// A build that cannot patch has refused the options.
void start_triggers() {
    // A child that was forked during an attach or a detach may still have its parent's triggers.
    stop_triggers();
    armed_triggers = {};
    const Vector<recorder::Trigger> triggers = recorder::triggers_in(the_settings->options);
    if (triggers.empty()) {
        return;
    }
    const bool is_attached = the_recorder().program().is_attached;
#if defined(HAVE_NATIVE_TRIGGERS)
    with_objects_pinned([&] {
        {
            const StackWalker::ReaderGuard reading(*the_stack_walker);
            armed_triggers =
                patcher().start(triggers, prepare_hook_entry(on_new_objects), _r_debug.r_brk);
            is_started = true;
        }
        patch_objects(is_attached ? CodeUse::running : CodeUse::idle);
    });
#endif
    // A server may never reach the warning at the end.
    for (const ArmedTrigger* trigger : armed_triggers) {
        if (is_attached && !trigger->is_found) {
            warn_of_missing_function(*trigger);
        }
    }
}

// The loader's hook has usually done this, unless a debugger's breakpoint was in its way.
void patch_new_objects() {
    if (!holds_lock()) {
        patch_changed_objects(CodeUse::running);
    }
}

void stop_triggers() {
    if (is_started) {
        with_objects_pinned([] {
            const StackWalker::ReaderGuard reading(*the_stack_walker);
            is_started = false;
            patcher().stop();
        });
    }
}

bool warn_of_unmatched_triggers() {
    bool has_warned = false;
    for (const ArmedTrigger* trigger : armed_triggers) {
        const bool is_explained =
            trigger->is_refused || (!trigger->is_found && the_recorder().program().is_attached);
        if (!trigger->has_fired && !is_explained) {
            the_recorder().warn(UnmatchedTrigger::warning_code, explain_unfired(*trigger).view());
            has_warned = true;
        }
    }
    return has_warned;
}

}  // namespace heapscope::native
