#include "heapscope/native/control/service.h"

#include <sys/prctl.h>

#include "heapscope/native/attaching/attach.h"
#include "heapscope/native/control/control_socket.h"
#include "heapscope/native/counting/events.h"
#include "heapscope/native/counting/recorder_guard.h"
#include "heapscope/native/hooks/dynamic_object.h"
#include "heapscope/native/host/host_process.h"
#include "heapscope/native/inspections/inspection.h"
#include "heapscope/native/object_extent.h"
#include "heapscope/native/process/descriptors.h"
#include "heapscope/native/process/unprofiled_children.h"
#include "heapscope/native/session.h"

namespace heapscope::native {
namespace {

constexpr std::uint64_t usual_interval_us = 100'000;
/// The stack is this large because the program's exit handlers run on it if it is the last thread.
constexpr std::size_t usable_stack_bytes = std::size_t{8} << 20;

constinit ControlSocket control_socket;
/// Held while the thread is stopped and started again, and during an attach or a detach. It checks
/// for errors, because a signal handler may try to lock it in the thread that holds it.
pthread_mutex_t service_mutex = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
pthread_t thread;
constexpr long not_yet_known = -1;
std::atomic<long> thread_id = 0;
bool is_running = false;
/// The thread has ended after a detach, and its stack is in use until it is joined.
bool is_left_to_join = false;
std::atomic<bool> should_stop = false;
/// The profiler provides the stack, because the C library would reuse its own for a program's
/// thread.
void* stack = nullptr;
std::size_t stack_bytes = 0;

std::size_t thread_local_bytes() {
    std::size_t bytes = 0;
    for_each_object([&](const dl_phdr_info& info) {
        for (const ElfW(Phdr) & segment : std::span(info.dlpi_phdr, info.dlpi_phnum)) {
            bytes += thread_local_bytes_of(segment);
        }
    });
    return bytes;
}

std::uint64_t interval_us() {
    const std::uint64_t every = the_settings->options.snapshot_every_us;
    return every == 0 ? usual_interval_us : std::min(usual_interval_us, every / 2);
}

/// Runs the timers. Returns false once all the program's threads have ended, which happens if the
/// main thread has called `pthread_exit`.
bool tick() {
    const RecorderGuard guard(Parts::files);
    if (is_counting()) {
        restore_descriptors();
        const recorder::DueStates due = the_recorder().look_at_timers(true);
        const RecorderGuard rest(Parts::tables_and_accounts);
        report_unprofiled_child();
        the_recorder().take(due);
    }
    const std::optional<ThreadCensus> census = count_threads();
    return !census || !census->main_has_ended || census->running > 1;
}

bool is_detach_due() {
    const std::uint64_t due_us = the_settings->options.detach_at_us;
    return due_us != 0 && is_counting() && host::monotonic_us() >= due_us;
}

/// Returns whether the session is over. It only tries the mutex, whose holder may be waiting to
/// join this thread.
bool try_detach(std::optional<int> connection) {
    TextBuffer reply;
    bool is_over = false;
    if (pthread_mutex_trylock(&service_mutex) == 0) {
        reply = detach();
        is_over = !owns_recorder();
        if (is_over) {
            is_running = false;
            is_left_to_join = true;
            thread_id = 0;
        }
        pthread_mutex_unlock(&service_mutex);
    }
    if (connection) {
        ControlSocket::answer_and_close(*connection, reply.view());
    }
    return is_over;
}

void* serve(void* /*argument*/) {
    this_thread.context = Context::nested;
    mark_own_thread();
    thread_id = system_call(SYS_gettid);
    system_call(SYS_prctl, PR_SET_NAME, "heapscope");
    // A change of user clears the parent-death signal that ends the process with `heapscope run`.
    // It also restarts this thread, so the signal is set again here.
    if (the_recorder().identity().is_child_of_run) {
        system_call(SYS_prctl, PR_SET_PDEATHSIG, SIGKILL);
        if (host::parent_process_id() != the_recorder().identity().parent_pid) {
            system_call(SYS_kill, host::process_id(), SIGKILL);
        }
    }
    while (!should_stop) {
        const std::optional<int> detacher = control_socket.serve_for(interval_us(), should_stop);
        if ((detacher || is_detach_due()) && try_detach(detacher)) {
            break;
        }
        if (!should_stop && !tick()) {
            // The C library calls `exit` as the last thread returns.
            is_running = false;
            thread_id = 0;
            this_thread.context = Context::program;
            break;
        }
        inspect_if_due();
    }
    return nullptr;
}

void stop_service() {
    should_stop = true;
    {
        const RecorderGuard guard(Parts::files);
        restore_descriptors();
        control_socket.interrupt();
    }
    int cancel_state = 0;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    pthread_join(thread, nullptr);
    pthread_setcancelstate(cancel_state, nullptr);
    // The kernel counts a thread for a moment after it is joined, and for longer under a debugger.
    for (int look = 0;
         look < 10'000 && system_call(SYS_tgkill, host::process_id(), thread_id.load(), 0) == 0;
         ++look) {
        system_call(SYS_sched_yield);
    }
    is_running = false;
    thread_id = 0;
    const RecorderGuard guard(Parts::files);
    control_socket.close();
}

void do_without_thread(std::string_view cause) {
    {
        const RecorderGuard guard(Parts::all);
        control_socket.close();
        the_switches.has_timers = true;
        publish_switch();
    }
    warn("no-thread",
         TextBuffer::of(
             "this process cannot start heapscope's thread", cause,
             ". So ctl cannot reach it, and its profile is brought up to date only when it "
             "allocates or frees.")
             .view());
}

}  // namespace

void start_service() {
    if (std::exchange(is_left_to_join, false)) {
        pthread_join(thread, nullptr);
    }
    if (stack == nullptr) {
        const auto page = static_cast<std::size_t>(getpagesize());
        stack_bytes = usable_stack_bytes + (thread_local_bytes() / page + 1) * page;
        stack = reserve_memory(stack_bytes);
    }
    if (stack == nullptr) {
        do_without_thread(
            TextBuffer::of(", as there is no address space left for its stack and thread-local "
                           "variables, which take ",
                           stack_bytes, " bytes; see `ulimit -v`")
                .view());
        return;
    }
    should_stop = false;
    {
        // The descriptors are opened here and not on the new thread, where they could take a number
        // that the program expects to get.
        const RecorderGuard guard(Parts::files);
        control_socket.open();
        count_threads();
    }
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstack(&attributes, stack, stack_bytes);
    sigset_t all;
    sigset_t earlier;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &earlier);
    thread_id = not_yet_known;
    is_running = pthread_create(&thread, &attributes, serve, nullptr) == 0;
    pthread_sigmask(SIG_SETMASK, &earlier, nullptr);
    pthread_attr_destroy(&attributes);
    if (!is_running) {
        thread_id = 0;
        do_without_thread(", as in a new pid namespace or at its limit of processes");
    }
}

void forget_parents_service() {
    service_mutex = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
    is_running = is_left_to_join = false;
    thread_id = 0;
    control_socket.close();
}

void close_control_socket() {
    const RecorderGuard guard(Parts::files);
    // A child that bypassed the fork handlers may have a copy of the socket, so shut it down first.
    control_socket.interrupt();
    control_socket.close();
}

void restart_service_in_child() {
    if (stack != nullptr) {
        start_service();
    }
}

long service_thread_id() {
    // The wait is limited, because the thread's creator may be waiting for the caller's locks.
    for (int look = 0; look < 1000 && thread_id == not_yet_known; ++look) {
        nap(1000);
    }
    return std::max(thread_id.load(), 0L);
}

ServiceLock::ServiceLock() {
    pthread_mutex_lock(&service_mutex);
}

ServiceLock::~ServiceLock() {
    pthread_mutex_unlock(&service_mutex);
}

ServicePause::ServicePause(Until until) {
    if (!is_outside_profiler() || !owns_recorder()) {
        return;
    }
    const KeptErrno kept;
    this_thread.context = Context::set_up;
    holds_lock_ = pthread_mutex_lock(&service_mutex) == 0;
    if (holds_lock_ && is_running) {
        stop_service();
        restarts_ = until == Until::destroyed;
    }
    this_thread.context = Context::program;
}

ServicePause::~ServicePause() {
    if (restarts_) {
        const KeptErrno kept;
        const InContext set_up(Context::set_up);
        start_service();
    }
    if (holds_lock_) {
        pthread_mutex_unlock(&service_mutex);
    }
}

}  // namespace heapscope::native
