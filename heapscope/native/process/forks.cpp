#include "heapscope/native/process/forks.h"

#include <sys/resource.h>

#include "heapscope/native/events.h"
#include "heapscope/native/hooks/next.h"
#include "heapscope/native/host_process.h"
#include "heapscope/native/process/lifetime.h"
#include "heapscope/native/service.h"
#include "heapscope/native/stopping/tracer.h"

namespace heapscope::native {
namespace {

using Handler = void();

HS_NEXT(next_register_atfork, "__register_atfork", int(Handler*, Handler*, Handler*, void*));
HS_NEXT(next_fork, "fork", pid_t());
HS_NEXT(next_daemon, "daemon", int(int, int));

/// What `before_fork` has locked. It is per thread, since two may fork at once.
enum class ForkLocks : std::uint8_t { none, recorder, all };
[[gnu::tls_model("initial-exec")]] constinit thread_local ForkLocks fork_locks = ForkLocks::none;

/// `daemon` ends the parent by an `_exit` that cannot be replaced.
[[gnu::tls_model("initial-exec")]] constinit thread_local bool exits_after_fork = false;

bool has_forked = false;
[[gnu::tls_model("initial-exec")]] constinit thread_local bool service_is_due = false;

void before_fork() {
    if (!is_outside_profiler() || !owns_recorder()) {
        fork_locks = ForkLocks::none;
        return;
    }
    this_thread.context = Context::nested;
    fork_locks = is_counting() ? ForkLocks::all : ForkLocks::recorder;
    if (fork_locks == ForkLocks::all) {
        the_stack_walker->before_fork();
    }
    lock_recorder(Parts::all);
    host::lock_mappings();
    lock_memory();
}

void after_fork_in_parent() {
    if (fork_locks == ForkLocks::none) {
        return;
    }
    has_forked = true;
    unlock_memory();
    host::unlock_mappings();
    if (fork_locks == ForkLocks::all) {
        the_stack_walker->after_fork_in_parent();
    }
    unlock_recorder(Parts::all);
    this_thread.context = Context::program;
    if (exits_after_fork) {
        finish_for_good();
    }
}

void after_fork_in_child() {
    stop_counting();
    if (fork_locks == ForkLocks::none) {
        return;
    }
    const KeptErrno kept;
    this_thread.context = Context::set_up;
    this_thread.deferred_signal = 0;
    unlock_memory();
    host::unlock_mappings();
    if (fork_locks == ForkLocks::all) {
        the_stack_walker->after_fork_in_child();
    }
    forget_threads();
    close_proc_files();
    the_recorder().become_forked_child();
    publish_session();
    unlock_recorder(Parts::all);
    forget_parents_service();
    // A new thread takes memory from the program's own allocator, which is still locked.
    service_is_due = program_has_own_malloc();
    if (!service_is_due) {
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

}  // namespace

void follow_forks() {
    static std::atomic<bool> follows = false;
    if (!follows.exchange(true)) {
        next_register_atfork.require()(before_fork, after_fork_in_parent, after_fork_in_child,
                                       nullptr);
    }
}

// Those from `vfork` and `posix_spawn` show once they have been waited for.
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
    if (result != 0 && was_counting && !is_counting() && owns_recorder()) {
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
