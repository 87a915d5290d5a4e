#include "heapscope/native/process/signals.h"

#include <ucontext.h>

#include <algorithm>

#include "heapscope/native/context.h"
#include "heapscope/native/control/requests.h"
#include "heapscope/native/hooks/next.h"
#include "heapscope/native/process/lifetime.h"
#include "heapscope/native/session.h"
#include "heapscope/native/session_use.h"
#include "heapscope/native/system.h"

namespace heapscope::native {
namespace {

using Action = struct sigaction;

HS_NEXT(next_sigaction, "sigaction", int(int, const Action*, Action*));

constexpr std::array fault_signals{SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGSYS, SIGABRT};
constexpr std::array other_fatal_signals{SIGHUP,    SIGINT,  SIGQUIT, SIGTERM, SIGPIPE,
                                         SIGALRM,   SIGUSR1, SIGUSR2, SIGXCPU, SIGXFSZ,
                                         SIGVTALRM, SIGPROF, SIGIO,   SIGPWR,  SIGSTKFLT};

std::atomic<bool> is_catching = false;

bool is_among(std::span<const int> signals, int number) {
    return std::ranges::find(signals, number) != signals.end();
}

bool is_fatal(int number) {
    return is_among(fault_signals, number) || is_among(other_fatal_signals, number) ||
           (number >= SIGRTMIN && number <= SIGRTMAX);
}

/// The first process of a container ignores signals by default. A child may inherit the handler
/// and be that process.
bool is_immune() {
    return host::process_id() == 1;
}

void on_fatal_signal(int number, siginfo_t* info, void* context) {
    if (is_immune() && !is_among(fault_signals, number)) {
        return;
    }
    if (holds_lock() && !is_among(fault_signals, number) && owns_recorder()) {
        this_thread.deferred_signal = static_cast<std::uint8_t>(number);
        this_thread.has_deferred = true;
        return;
    }
    const SessionUse use;
    finish_files(format::EndReason::signal);
    // The signal comes again as this handler returns, so a core file shows where it first came.
    const Action by_default{};
    next_sigaction.require()(number, &by_default, nullptr);
    sigdelset(&static_cast<ucontext_t*>(context)->uc_sigmask, number);
    const long thread = system_call(SYS_gettid);
    if (system_call(SYS_rt_tgsigqueueinfo, host::process_id(), thread, number, info) != 0) {
        system_call(SYS_tgkill, host::process_id(), thread, number);
    }
}

bool is_own(sighandler_t handler) {
    return reinterpret_cast<void*>(handler) == reinterpret_cast<void*>(on_fatal_signal);
}

/// Another thread may have set an action since `expected` was read. That one stays.
void replace_action(int number, sighandler_t expected, const Action& action) {
    if (Action earlier{}; next_sigaction.require()(number, &action, &earlier) == 0 &&
                          earlier.sa_handler != expected) {
        next_sigaction.require()(number, &earlier, nullptr);
    }
}

void catch_if_fatal(int number) {
    Action action{};
    if (!is_catching || !is_fatal(number) ||
        next_sigaction.require()(number, nullptr, &action) != 0 || action.sa_handler != SIG_DFL ||
        is_immune()) {
        return;
    }
    action.sa_sigaction = on_fatal_signal;
    action.sa_flags = SA_SIGINFO | SA_RESTART;
    sigfillset(&action.sa_mask);
    replace_action(number, SIG_DFL, action);
}

int change_action(int number, const Action* action, Action* earlier) {
    const bool restores_default = action != nullptr && action->sa_handler == SIG_DFL;
    const int result = next_sigaction.require()(number, action, earlier);
    if (result == 0 && earlier != nullptr && is_own(earlier->sa_handler)) {
        *earlier = {};
    }
    if (result == 0 && restores_default) {
        catch_if_fatal(number);
    }
    return result;
}

sighandler_t change_handler(Next<sighandler_t(int, sighandler_t)>& next, int number,
                            sighandler_t handler) {
    const sighandler_t earlier = next.require()(number, handler);
    if (handler == SIG_DFL) {
        catch_if_fatal(number);
    }
    return is_own(earlier) ? SIG_DFL : earlier;
}

}  // namespace

void catch_fatal_signals() {
    is_catching = true;
    for (int number = 1; number < NSIG; ++number) {
        catch_if_fatal(number);
    }
}

void release_fatal_signals() {
    is_catching = false;
    for (int number = 1; number < NSIG; ++number) {
        if (Action action{};
            next_sigaction.require()(number, nullptr, &action) == 0 && is_own(action.sa_handler)) {
            replace_action(number, action.sa_handler, {});
        }
    }
}

void catch_up_with_handlers() {
    if (holds_lock()) {
        return;
    }
    this_thread.has_deferred = false;
    const int number = std::exchange(this_thread.deferred_signal, std::uint8_t{0});
    serve_deferred_requests();
    if (number != 0) {
        system_call(SYS_tgkill, host::process_id(), system_call(SYS_gettid), number);
    }
}

#define HS_SIGACTION(name)                                                       \
    HS_REPLACE(int, name, (int number, const Action* action, Action* earlier)) { \
        return change_action(number, action, earlier);                           \
    }

#define HS_SIGNAL(name)                                                  \
    HS_REPLACE(sighandler_t, name, (int number, sighandler_t handler)) { \
        HS_NEXT(next, #name, sighandler_t(int, sighandler_t));           \
        return change_handler(next, number, handler);                    \
    }

HS_SIGACTION(sigaction)
HS_SIGACTION(__sigaction)
HS_SIGNAL(signal)
HS_SIGNAL(bsd_signal)
HS_SIGNAL(sysv_signal)
HS_SIGNAL(__sysv_signal)
HS_SIGNAL(sigset)

}  // namespace heapscope::native
