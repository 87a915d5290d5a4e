#include "heapscope/native/stopping/tracer.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "heapscope/native/stopping/bare_call.h"
#include "heapscope/native/stopping/tasks.h"
#include "heapscope/native/stopping/traced_thread.h"
#include "heapscope/recorder/proc_file.h"

namespace heapscope::native {
namespace {

/// A debugger of the program does not follow it, and it keeps no descriptor open.
constexpr int unseen_child = CLONE_UNTRACED | CLONE_FILES | CLONE_FS;

alignas(16) constinit std::array<std::byte, std::size_t{32} << 10> stack{};
constinit std::uint64_t inherited_filters = 0;
constinit std::optional<bool> filters_allow_tracing;
constinit std::atomic<long> page_faults = 0;

/// Whether the child has ended with status 0.
bool reap(long child) {
    int status = -1;
    rusage used{};
    while (system_call(SYS_wait4, child, &status, __WCLONE, &used) == -EINTR) {
    }
    page_faults += used.ru_minflt;
    return status == 0;
}

/// A filter may kill at `ptrace`. That would leave a core file, and before Linux 5.16 end all
/// processes that share the memory. So a child with a copy of the memory tries it first.
bool survives_ptrace() {
    const auto attempt = [](void* /*argument*/) {
        system_call(SYS_prctl, PR_SET_DUMPABLE, 0, 0, 0, 0);
        system_call(SYS_setpgid, 0, 0);
        // No process has the id 0.
        return system_call(SYS_ptrace, PTRACE_SEIZE, 0, 0, 0) == -ESRCH ? 0 : 1;
    };
    const int child = clone(attempt, stack.end(), unseen_child, nullptr);
    return child > 0 && reap(child);
}

/// A sandbox that the program has set up for itself may kill it even for starting a child.
bool is_allowed_by_filters() {
    const std::uint64_t filters = count_seccomp_filters();
    if (filters == 0 || filters > inherited_filters) {
        return filters == 0;
    }
    if (!filters_allow_tracing) {
        filters_allow_tracing = survives_ptrace();
    }
    return *filters_allow_tracing;
}

/// After `unshare`, a child could be the first of a new pid namespace, which would end with it.
bool has_children_elsewhere() {
    struct stat own {};
    struct stat children {};
    const char* path = "/proc/thread-self/ns/pid_for_children";
    return system_call(SYS_newfstatat, AT_FDCWD, "/proc/thread-self/ns/pid", &own, 0) == 0 &&
           (system_call(SYS_newfstatat, AT_FDCWD, path, &children, 0) != 0 ||
            children.st_ino != own.st_ino);
}

}  // namespace

void note_inherited_filters() {
    inherited_filters = count_seccomp_filters();
}

long page_faults_of_tracers() {
    return page_faults;
}

void Tracer::start() {
    id_ = -1;
    if (can_trace_threads && !has_children_elsewhere() && is_allowed_by_filters()) {
        parent_ = system_call(SYS_getpid);
        turn_ = tracers;
        id_ = clone(serve, stack.end(), unseen_child | CLONE_VM | CLONE_CHILD_CLEARTID, this,
                    nullptr, nullptr, &turn_);
    }
    if (id_ < 0) {
        kill();
    }
}

int Tracer::serve(void* tracer) {
    Tracer& self = *static_cast<Tracer*>(tracer);
    system_call(SYS_prctl, PR_SET_PDEATHSIG, SIGKILL, 0, 0, 0);
    if (system_call(SYS_getppid) != self.parent_) {
        return 0;
    }
    // A SIGSTOP to the program's group would make it send SIGCHLD.
    system_call(SYS_setpgid, 0, 0);
    for (;;) {
        self.function_(self.argument_);
        self.turn_ = callers;
        bare_call(SYS_futex, &self.turn_, FUTEX_WAKE, 1);
        while (self.turn_ == callers) {
            // A SIGSTOP may have stopped the caller, which would then never let the others go.
            const timespec interval{0, 200'000'000};
            if (bare_call(SYS_futex, &self.turn_, FUTEX_WAIT, callers, &interval) == -ETIMEDOUT) {
                std::ranges::for_each(self.stopped_, TracedThread::join_any_group_stop);
            }
        }
    }
}

bool Tracer::run(Function* function, const void* argument) {
    function_ = function;
    argument_ = argument;
    if (id_ == 0) {
        start();
    } else if (Turn turn = callers; turn_.compare_exchange_strong(turn, tracers)) {
        bare_call(SYS_futex, &turn_, FUTEX_WAKE, 1);
    }
    // No work waits for anything, so only a tracer that somebody has stopped takes this long.
    constexpr int most_seconds = 30;
    const timespec second{1, 0};
    for (int waits = 0; waits < most_seconds && turn_ == tracers; ++waits) {
        bare_call(SYS_futex, &turn_, FUTEX_WAIT, tracers, &second);
    }
    if (turn_ != callers) {
        kill();
    }
    return id_ > 0;
}

bool Tracer::ask_yama() {
    if (has_asked_yama_ || id_ <= 0 ||
        recorder::read_proc_file(TextBuffer::of("/proc/sys/kernel/yama/ptrace_scope")).view() !=
            "1\n") {
        return false;
    }
    has_asked_yama_ = true;
    return system_call(SYS_prctl, PR_SET_PTRACER, id_, 0, 0, 0) == 0;
}

// Yama forgets its exception when the tracer ends.
void Tracer::end() {
    kill();
    id_ = 0;
    has_asked_yama_ = false;
    stopped_.clear();
}

void Tracer::kill() {
    if (id_ > 0) {
        if (turn_ != ended) {
            system_call(SYS_kill, id_, SIGKILL);
        }
        reap(id_);
    }
    id_ = -1;
    turn_ = ended;
}

}  // namespace heapscope::native
