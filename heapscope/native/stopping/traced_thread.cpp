#include "heapscope/native/stopping/traced_thread.h"

#include <elf.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/wait.h>

#include "heapscope/native/stopping/bare_call.h"

namespace heapscope::native {

#if defined(__x86_64__)

namespace {

/// The kernel's ERESTARTNOHAND: make the call again, or fail with EINTR if a handler runs first.
constexpr long restart_unless_handled = -514;

bool may_be_address(std::uintptr_t word) {
    return word >= 4096 && word >> 56 == 0;
}

/// Keeps each word that may be an address once, as far as there is room.
void read_vector_words(long id, std::span<std::uintptr_t> into) {
    // In the XSAVE layout the XMM registers take bytes 160 to 416. Their upper parts, and those
    // that AVX-512 adds, lie between 576 and 2688.
    std::array<std::uintptr_t, 2688 / 8> area{};
    iovec buffer{area.data(), sizeof area};
    if (bare_call(SYS_ptrace, PTRACE_GETREGSET, id, NT_X86_XSTATE, &buffer) != 0) {
        bare_call(SYS_ptrace, PTRACE_GETREGSET, id, NT_PRFPREG, &buffer);
    }
    auto next = into.begin();
    for (std::size_t at = 160 / 8; at < area.size() && next != into.end(); ++at) {
        if ((at < 416 / 8 || at >= 576 / 8) && may_be_address(area[at]) &&
            std::find(into.begin(), next, area[at]) == next) {
            *next++ = area[at];
        }
    }
}

}  // namespace

void TracedThread::interrupt() {
    const long error = bare_call(SYS_ptrace, PTRACE_SEIZE, id_, 0, 0);
    if (error == 0) {
        bare_call(SYS_ptrace, PTRACE_INTERRUPT, id_, 0, 0);
    }
    state_ = error == 0 ? State::stopping : error == -ESRCH ? State::gone : State::refused;
}

void TracedThread::poll() {
    if (state_ != State::stopping) {
        return;
    }
    int status = 0;
    const long result = bare_call(SYS_wait4, id_, &status, __WALL | WNOHANG, 0);
    if (result != 0) {
        // Our own stop and one of the whole process have an event in the upper bits.
        signal_ = status >> 16 == 0 ? WSTOPSIG(status) : 0;
        state_ =
            result > 0 && WIFSTOPPED(status) && read_registers() ? State::stopped : State::gone;
    }
}

bool TracedThread::read_registers() {
    if (bare_call(SYS_ptrace, PTRACE_GETREGS, id_, 0, &registers_) != 0) {
        return false;
    }
    // No function keeps anything in them across a call, and stale copies would hide lost blocks.
    if (call().number < 0) {
        read_vector_words(id_, vector_words_);
    }
    return true;
}

void TracedThread::resume() {
    if (state_ != State::stopped) {
        return;
    }
    if (restarts_call()) {
        registers_.rax = static_cast<std::uint64_t>(restart_unless_handled);
    }
    bare_call(SYS_ptrace, PTRACE_SETREGS, id_, 0, &registers_);
    bare_call(SYS_ptrace, PTRACE_DETACH, id_, 0, signal_);
    state_ = State::untraced;
}

void TracedThread::join_any_group_stop(long id) {
    // One that stopped on its way to a signal would lose that.
    siginfo_t stop{};
    if (bare_call(SYS_ptrace, PTRACE_GETSIGINFO, id, 0, &stop) == 0 &&
        stop.si_code >> 8 == PTRACE_EVENT_STOP &&
        bare_call(SYS_ptrace, PTRACE_INTERRUPT, id, 0, 0) == 0 &&
        bare_call(SYS_ptrace, PTRACE_CONT, id, 0, 0) == 0) {
        bare_call(SYS_waitid, P_PID, id, &stop, WSTOPPED | WEXITED | WNOWAIT | __WALL, 0);
    }
}

SystemCall TracedThread::call() const {
    const SavedRegisters& now = registers_;
    return {static_cast<long>(now.orig_rax),
            {now.rdi, now.rsi, now.rdx, now.r10, now.r8, now.r9},
            now.rsp,
            now.rip};
}

bool TracedThread::restarts_call() const {
    const auto result = static_cast<long>(registers_.rax);
    return is_interrupted(call(), result) && (result == -EINTR || result == restart_unless_handled);
}

void TracedThread::describe(inspect::RestingThread& thread) const {
    const SavedRegisters& now = registers_;
    unsigned number = 0;
    for (const std::uintptr_t value :
         {now.rax, now.rdx, now.rcx, now.rbx, now.rsi, now.rdi, now.rbp, now.rsp, now.r8, now.r9,
          now.r10, now.r11, now.r12, now.r13, now.r14, now.r15}) {
        thread.registers.set(number++, value);
    }
    thread.registers.instruction = now.rip;
    thread.thread_pointer = now.fs_base;
    thread.other_words = vector_words_;
}

#else

void TracedThread::interrupt() {
    state_ = State::refused;
}

void TracedThread::poll() {}

void TracedThread::resume() {}

void TracedThread::join_any_group_stop(long /*id*/) {}

SystemCall TracedThread::call() const {
    return {};
}

bool TracedThread::restarts_call() const {
    return false;
}

void TracedThread::describe(inspect::RestingThread& /*thread*/) const {}

#endif

}  // namespace heapscope::native
