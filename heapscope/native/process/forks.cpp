#include "heapscope/native/process/forks.h"

#include <sys/resource.h>

#include "heapscope/native/attaching/command_link.h"
#include "heapscope/native/control/service.h"
#include "heapscope/native/counting/events.h"
#include "heapscope/native/hooks/next.h"
#include "heapscope/native/host/host_process.h"
#include "heapscope/native/process/descriptor_gate.h"
#include "heapscope/native/process/fork_order.h"
#include "heapscope/native/process/lifetime.h"
#include "heapscope/native/stopping/tracer.h"

namespace heapscope::native {
namespace {

using Handler = void();

HS_NEXT(next_register_atfork, "__register_atfork", int(Handler*, Handler*, Handler*, void*));
HS_NEXT(next_fork, "fork", pid_t());
HS_NEXT(next_daemon, "daemon", int(int, int));

/// What `before_fork` has locked. It is per thread, since two may fork at once.
enum class ForkLocks : std::uint8_t { none, leaves, recorder, all };
[[gnu::tls_model("initial-exec")]] constinit thread_local ForkLocks fork_locks = ForkLocks::none;

/// Whether this thread's fork has passed the outer handlers, and whether they ran the inner ones.
enum class Outer : std::uint8_t { absent, entered, entered_as_innermost };
[[gnu::tls_model("initial-exec")]] constinit thread_local Outer outer = Outer::absent;

constexpr int pause_timeout_ms = 1000;
// A fork raises `forks_under_way` and then reads `are_forks_paused`, and a pause does the reverse,
// so both need sequential consistency.
constinit std::atomic<bool> are_forks_paused = false;
constinit std::atomic<clockid_t> pausing_threads_clock = 0;
constinit std::atomic<int> forks_waiting = 0;
constinit std::atomic<int> forks_under_way = 0;
constinit bool has_found_handlers = false;

/// `daemon` ends the parent by an `_exit` that cannot be replaced.
[[gnu::tls_model("initial-exec")]] constinit thread_local bool exits_after_fork = false;

bool has_forked = false;
[[gnu::tls_model("initial-exec")]] constinit thread_local bool service_is_due = false;

void before_fork() {
    fork_locks = ForkLocks::none;
    if (outer == Outer::absent || !is_outside_profiler()) {
        return;
    }
    ++unenrolled_uses;
    if (is_session_open() && !owns_recorder()) {
        --unenrolled_uses;
        return;
    }
    this_thread.context = Context::nested;
    fork_locks = is_counting()     ? ForkLocks::all
                 : owns_recorder() ? ForkLocks::recorder
                                   : ForkLocks::leaves;
    if (fork_locks == ForkLocks::all) {
        the_stack_walker->before_fork();
    }
    if (fork_locks != ForkLocks::leaves) {
        lock_recorder(Parts::all);
    }
    host::lock_mappings();
    lock_memory();
}

void after_fork_in_parent() {
    const ForkLocks locks = std::exchange(fork_locks, ForkLocks::none);
    if (locks == ForkLocks::none) {
        return;
    }
    has_forked = true;
    unlock_memory();
    host::unlock_mappings();
    if (locks == ForkLocks::all) {
        the_stack_walker->after_fork_in_parent();
    }
    if (locks != ForkLocks::leaves) {
        unlock_recorder(Parts::all);
    }
    this_thread.context = Context::program;
    --unenrolled_uses;
    if (exits_after_fork) {
        finish_and_stop_counting(format::EndReason::exit);
    }
}

void after_fork_in_child() {
    stop_counting();
    open_descriptor_gate();
    const ForkLocks locks = std::exchange(fork_locks, ForkLocks::none);
    if (locks == ForkLocks::none) {
        return;
    }
    const KeptErrno kept;
    this_thread.context = Context::set_up;
    this_thread.deferred_signal = 0;
    unlock_memory();
    host::unlock_mappings();
    if (locks == ForkLocks::all) {
        the_stack_walker->after_fork_in_child();
    }
    forget_threads();
    CommandLink::close();
    if (locks != ForkLocks::leaves) {
        the_shared_recorder->forget_members();
        close_proc_files();
        the_recorder().become_forked_child();
        publish_session();
        unlock_recorder(Parts::all);
        // Starting a thread allocates, and the program's allocator is still locked here. So the
        // start is put off, unless the set-up heap can serve it.
        service_is_due = program_has_own_malloc() || !is_preloaded();
    }
    forget_parents_service();
    if (locks != ForkLocks::leaves && !service_is_due) {
        restart_service_in_child();
    }
    this_thread.context = Context::program;
}

void after_all_fork_handlers() {
    if (std::exchange(service_is_due, false)) {
        const KeptErrno kept;
        const InContext set_up(Context::set_up);
        restart_service_in_child();
    }
}

void wait_for_none(const std::atomic<int>& forks) {
    for (int waited_ms = 0; forks != 0 && waited_ms < pause_timeout_ms; ++waited_ms) {
        nap(1000);
    }
}

// The outer handlers below are the registered ones. They observe a `ForkPause`. The inner handlers
// above take the locks, and must be innermost; in a preloaded library the outer ones call them.

void enter_fork() {
    const KeptErrno kept;
    ++forks_waiting;
    std::uint64_t work_ns = 0;
    for (int stalled_ms = 0;;) {
        ++forks_under_way;
        if (!are_forks_paused || stalled_ms == pause_timeout_ms) {
            break;
        }
        --forks_under_way;
        nap(1000);
        const std::uint64_t earlier_ns = std::exchange(work_ns, clock_ns(pausing_threads_clock));
        stalled_ms = work_ns == earlier_ns ? stalled_ms + 1 : 0;
    }
    --forks_waiting;
    outer = is_preloaded() || keep_fork_handlers_innermost() ? Outer::entered_as_innermost
                                                             : Outer::entered;
    if (outer == Outer::entered_as_innermost) {
        before_fork();
    }
}

void leave_fork_in_parent() {
    if (outer == Outer::entered_as_innermost) {
        after_fork_in_parent();
    }
    if (std::exchange(outer, Outer::absent) != Outer::absent) {
        --forks_under_way;
    }
}

void leave_fork_in_child() {
    if (std::exchange(outer, Outer::absent) == Outer::entered_as_innermost) {
        after_fork_in_child();
    }
    forks_waiting = forks_under_way = 0;
    are_forks_paused = false;
    if (!is_preloaded()) {
        after_all_fork_handlers();
    }
}

}  // namespace

void follow_forks() {
    static std::atomic<bool> follows = false;
    if (is_preloaded() && !follows.exchange(true)) {
        next_register_atfork.require()(enter_fork, leave_fork_in_parent, leave_fork_in_child,
                                       nullptr);
    }
}

void follow_forks(protocol::AttachRequest& request) {
    static std::atomic<bool> follows = false;
    if (!is_preloaded() && !follows.exchange(true)) {
        has_found_handlers = find_fork_handlers(
            request.registered, {before_fork, after_fork_in_parent, after_fork_in_child});
        request.forwarded.in_child = leave_fork_in_child;
        request.forwarded.in_parent = leave_fork_in_parent;
        std::atomic_ref(request.forwarded.before).store(enter_fork);
    }
}

void check_fork_handlers(recorder::Recorder& recorder) {
    if (!is_preloaded() && !has_found_handlers) {
        recorder.warn("uncounted-child",
                      "the children that this process forks are not recorded, because heapscope "
                      "does not know this C library's list of fork handlers.");
    }
}

ForkPause::ForkPause() {
    // Let the forks that waited for the last pause go first.
    wait_for_none(forks_waiting);
    clockid_t clock = 0;
    pthread_getcpuclockid(pthread_self(), &clock);
    pausing_threads_clock = clock;
    are_forks_paused = true;
    wait_for_none(forks_under_way);
}

ForkPause::~ForkPause() {
    are_forks_paused = false;
}

// Children of `vfork` and `posix_spawn` show only by their page faults, once they have been waited
// for.
bool has_children() {
    rusage used{};
    system_call(SYS_getrusage, RUSAGE_CHILDREN, &used);
    return has_forked || used.ru_minflt > page_faults_of_tracers();
}

/// The profiler's handlers must be the first, so that it takes its locks after everyone else's:
/// another thread may allocate while it holds one of those.
HS_REPLACE(int, __register_atfork,
           (Handler * before, Handler* in_parent, Handler* in_child, void* owner)) {
    follow_forks();
    return next_register_atfork.require()(before, in_parent, in_child, owner);
}

HS_REPLACE(pid_t, fork, ()) {
    const pid_t child = next_fork.require()();
    after_all_fork_handlers();
    return child;
}

HS_REPLACE(int, daemon, (int keeps_folder, int keeps_streams)) {
    const bool was_counting = is_counting();
    exits_after_fork = true;
    const int result = next_daemon.require()(keeps_folder, keeps_streams);
    exits_after_fork = false;
    after_all_fork_handlers();
    if (const SessionUse use; result != 0 && was_counting && !is_counting() && owns_recorder()) {
        // There was no child, so the parent goes on.
        const KeptErrno kept;
        const InContext nested(Context::nested);
        const RecorderGuard guard(Parts::all);
        the_recorder().resume();
        publish_session();
    }
    return result;
}

}  // namespace heapscope::native
