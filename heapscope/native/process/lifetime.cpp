#include "heapscope/native/process/lifetime.h"

#include <cstdlib>

#include "heapscope/native/control/service.h"
#include "heapscope/native/counting/events.h"
#include "heapscope/native/hooks/next.h"
#include "heapscope/native/hooks/redirects.h"
#include "heapscope/native/host/host_process.h"
#include "heapscope/native/inspections/inspection.h"
#include "heapscope/native/own_stack.h"
#include "heapscope/native/process/executable_checks.h"
#include "heapscope/native/process/forks.h"
#include "heapscope/native/process/unprofiled_children.h"
#include "heapscope/native/triggers/triggers.h"
#include "heapscope/recorder/advice.h"

namespace heapscope::native {
namespace {

using Handler = void();
using ExitHandler = void(int, void*);

HS_NEXT(next_on_exit, "on_exit", int(ExitHandler*, void*));
HS_NEXT(next_cxa_atexit, "__cxa_atexit", int(void (*)(void*), void*, void*));
HS_NEXT(free_c_runtime, "__libc_freeres", void());
HS_NEXT(free_cxx_runtime, "_ZN9__gnu_cxx9__freeresEv", void());

bool is_only_thread() {
    const RecorderGuard guard(Parts::files);
    const std::optional<ThreadCensus> census = count_threads();
    return census && census->running == 1;
}

/// Frees the buffers of the C and C++ runtimes, as Valgrind does, so that they do not look like
/// leaks. That is safe only if no other thread could still be using them.
void free_runtimes() {
    const ServicePause pause(ServicePause::Until::end);
    if (is_only_thread()) {
        for (Handler* release_all : {free_cxx_runtime.get(), free_c_runtime.get()}) {
            if (release_all != nullptr) {
                release_all();
            }
        }
    }
}

void inspect_and_finish() {
    const SessionUse use;
    if (is_counting() && owns_recorder() && is_outside_profiler()) {
        the_recorder().request_inspection_at_exit();
        if (the_recorder().is_inspection_due() && !the_stack_walker->is_held_up()) {
            inspect_if_due();
        }
    }
    finish_and_stop_counting(format::EndReason::exit);
}

[[noreturn]] void exit_at_once(int status) {
    inspect_and_finish();
    system_call(SYS_exit_group, status);
    std::abort();
}

/// A forked child may have inherited the locks of the loader and the runtimes held. After an
/// attach, earlier exit handlers may be still to come.
bool may_clean_up() {
    const SessionUse use;
    return is_counting() && owns_recorder() && is_outside_profiler() &&
           the_recorder().identity().origin != recorder::Origin::fork && is_preloaded();
}

void at_exit(int /*status*/, void* /*argument*/) {
    if (may_clean_up()) {
        check_for_missed_allocators();
        free_runtimes();
    }
    inspect_and_finish();
}

/// A handler that is registered during `exit` runs next, and so after the libraries' destructors.
[[gnu::destructor]] void follow_exit_late() {
    if (!is_preloaded() && owns_recorder()) {
        next_on_exit.require()(at_exit, nullptr);
    }
}

}  // namespace

// The handler is registered before all others, so it runs after them and after the libraries'
// destructors.
void follow_exit() {
    static std::atomic<bool> follows = false;
    if (!follows.exchange(true)) {
        if (is_preloaded()) {
            next_on_exit.require()(at_exit, nullptr);
        }
        at_quick_exit(inspect_and_finish);
    }
}

bool finish_files(format::EndReason reason) {
    const InContext nested(Context::nested);
    if (!is_counting() || !owns_recorder() ||
        !the_shared_recorder->try_lock_all_for_a_while(this_thread.state)) {
        return false;
    }
    if (!is_counting()) {
        unlock_recorder(Parts::all);
        return false;
    }
    OwnStack<std::size_t{1} << 20>::run([=] {
        report_unprofiled_child();
        if (reason != format::EndReason::exec) {
            if (recorder::should_explain(the_recorder())) {
                const bool has_unmatched_trigger = warn_of_unmatched_triggers();
                if (!explain_lost_requests(the_recorder())) {
                    recorder::explain_if_never_started(
                        the_recorder(),
                        "pass --start-at=FUNCTION, or use `heapscope ctl PID start`.");
                }
                if (!has_children()) {
                    recorder::warn_of_unmatched_functions(the_recorder());
                } else if (has_unmatched_trigger || !the_recorder().has_recorded()) {
                    recorder::explain_children(the_recorder());
                }
            }
            the_recorder().write_queued();
            the_stack_walker->report_verification();
        }
        the_recorder().finish(reason);
    });
    return true;
}

bool finish_and_stop_counting(format::EndReason reason) {
    const SessionUse use;
    if (!finish_files(reason)) {
        return false;
    }
    stop_counting();
    unlock_recorder(Parts::all);
    return true;
}

void resume_files() {
    the_recorder().resume();
    unlock_recorder(Parts::all);
}

HS_REPLACE(int, on_exit, (ExitHandler * handler, void* argument)) {
    follow_exit();
    return next_on_exit.require()(handler, argument);
}

HS_REPLACE(int, __cxa_atexit, (void (*handler)(void*), void* argument, void* owner)) {
    follow_exit();
    return next_cxa_atexit.require()(handler, argument, owner);
}

HS_REPLACE(void, _exit, (int status)) {
    exit_at_once(status);
}

HS_REPLACE(void, _Exit, (int status)) {
    exit_at_once(status);
}

}  // namespace heapscope::native
