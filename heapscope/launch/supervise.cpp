#include "heapscope/launch/supervise.h"

#include "config.h"

#ifdef HAVE_LINUX
#include <sys/prctl.h>
#include <sys/syscall.h>
#endif
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <system_error>

namespace heapscope::launch {
namespace {

/// Whether the terminal sent the signal to the whole process group, and so to the child as well.
bool came_from_terminal(const siginfo_t& signal) {
    if (signal.si_code != SI_KERNEL) {
        return false;
    }
    switch (signal.si_signo) {
        case SIGINT:
        case SIGQUIT:
        case SIGTSTP:
        case SIGTTIN:
        case SIGTTOU:
        case SIGWINCH:
            return true;
        case SIGHUP:  // A hang-up goes to the session's leader alone.
            return getsid(0) != getpid();
        default:
            return false;
    }
}

void pass_on(const siginfo_t& signal, pid_t child) {
    const bool sent_by_child =
        (signal.si_code <= SI_USER || signal.si_signo == SIGCHLD) && signal.si_pid == child;
    if (sent_by_child || came_from_terminal(signal)) {
        return;
    }
    if (signal.si_code == SI_QUEUE) {
        sigqueue(child, signal.si_signo, signal.si_value);
    } else {
        kill(child, signal.si_signo);
    }
}

/// Takes the default action of a signal that is blocked.
void suffer(int number) {
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    std::signal(number, SIG_DFL);
    std::raise(number);
    sigprocmask(SIG_UNBLOCK, &only, nullptr);
    sigprocmask(SIG_BLOCK, &only, nullptr);
}

int wait_for(pid_t child, const sigset_t& signals) {
    for (;;) {
        siginfo_t signal{};
        if (sigwaitinfo(&signals, &signal) < 0) {
            continue;
        }
        pass_on(signal, child);
        int status = 0;
        if (waitpid(child, &status, WNOHANG | WUNTRACED) != child) {
            continue;
        }
        if (!WIFSTOPPED(status)) {
            return status;
        }
        // The shell must see a job stop. SIGSTOP is aimed at the child alone, as its SIGCONT will
        // be.
        if (WSTOPSIG(status) != SIGSTOP) {
            suffer(WSTOPSIG(status));
        }
    }
}

/// The other end of a pipe must see it close when the program closes it.
void keep_only_standard_error() {
    close(STDIN_FILENO);
    close(STDOUT_FILENO);
#ifdef SYS_close_range
    syscall(SYS_close_range, STDERR_FILENO + 1, ~0U, 0);
#endif
}

}  // namespace

void execute(const std::vector<std::string>& command) {
    std::vector<char*> words;
    words.reserve(command.size() + 1);
    for (const std::string& word : command) {
        words.push_back(const_cast<char*>(word.c_str()));
    }
    words.push_back(nullptr);
    execvp(words[0], words.data());
    std::fprintf(stderr, "heapscope: cannot start %s: %s\n", words[0], std::strerror(errno));
    _exit(2);
}

int supervise(const std::vector<std::string>& command) {
    sigset_t all;
    sigset_t inherited_mask;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &inherited_mask);
    // While SIGCHLD is ignored, a child's status is thrown away.
    const auto inherited_action = std::signal(SIGCHLD, SIG_DFL);

    const pid_t parent = getpid();
    const pid_t child = fork();
    if (child < 0) {
        throw std::system_error(errno, std::generic_category(), "cannot fork");
    }
    if (child == 0) {
#ifdef HAVE_LINUX
        // SIGKILL cannot be caught and passed on, so the kernel has to do it.
        prctl(PR_SET_PDEATHSIG, SIGKILL);
#endif
        if (getppid() != parent) {
            std::raise(SIGKILL);
        }
        std::signal(SIGCHLD, inherited_action);
        sigprocmask(SIG_SETMASK, &inherited_mask, nullptr);
        execute(command);
    }
    keep_only_standard_error();
    return wait_for(child, all);
}

int end_like(int wait_status) {
    if (!WIFSIGNALED(wait_status)) {
        return WEXITSTATUS(wait_status);
    }
#ifdef HAVE_LINUX
    prctl(PR_SET_DUMPABLE, 0);  // A core file of this process would only mislead.
#endif
    suffer(WTERMSIG(wait_status));
    return 128 + WTERMSIG(wait_status);  // Process 1 of a container outlives its own signals.
}

}  // namespace heapscope::launch
