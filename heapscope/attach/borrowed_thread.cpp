#include "heapscope/attach/borrowed_thread.h"

#include <cpuid.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <ucontext.h>

#include <cstring>

namespace heapscope::attach {
namespace {

using namespace std::string_view_literals;

constexpr std::size_t system_call_instruction_bytes = 2;
constexpr std::uint64_t no_system_call = UINT64_MAX;
constexpr int system_call_stop = SIGTRAP | 0x80;

/// For a change of user, glibc sends the second real-time signal (SIGSETXID) to all threads. It
/// waits for them while it holds a lock that `pthread_create` needs, so that signal must not be
/// blocked.
constexpr std::uint64_t all_but_setxid_signal = ~(std::uint64_t{1} << (__SIGRTMIN + 1 - 1));

template <typename Address, typename Data>
void trace(int request, pid_t id, Address address, Data data) {
    if (syscall(SYS_ptrace, request, id, address, data) != 0) {
        throw TargetChanged();
    }
}

/// The registers with which a call that was interrupted is made again, as the kernel would.
user_regs_struct restarting(user_regs_struct registers) {
    if (native::is_interrupted({static_cast<long>(registers.orig_rax)},
                               static_cast<long>(registers.rax))) {
        registers.rax = registers.orig_rax;
        registers.rip -= system_call_instruction_bytes;
    }
    return registers;
}

/// Adds the magic numbers that tell the kernel that a signal frame has more than the FXSAVE area.
/// The size must not exceed the thread's own, which leaves out large components that it has never
/// used.
std::vector<std::uint8_t> for_signal_frame(std::vector<std::uint8_t> state) {
    constexpr std::size_t description_offset = 464;
    constexpr std::size_t header_offset = 512;
    constexpr std::uint32_t header_end = 576;
    if (state.size() < header_end) {
        std::fill(state.begin() + description_offset, state.end(), 0);
        return state;
    }
    std::uint64_t features = 0;
    std::memcpy(&features, &state[header_offset], sizeof features);
    std::uint32_t size = header_end;
    for (unsigned feature = 2; feature < 64; ++feature) {
        std::array<unsigned, 4> answer{};
        if ((features >> feature & 1) != 0) {
            __cpuid_count(0xd, feature, answer[0], answer[1], answer[2], answer[3]);
            size = std::max(size, answer[0] + answer[1]);
        }
    }
    const std::uint32_t end_mark = FP_XSTATE_MAGIC2;
    const _fpx_sw_bytes description{.magic1 = FP_XSTATE_MAGIC1,
                                    .extended_size = size + std::uint32_t{sizeof end_mark},
                                    .xstate_bv = features | 3,
                                    .xstate_size = size};
    state.resize(description.extended_size);
    std::memcpy(&state[description_offset], &description, sizeof description);
    std::memcpy(&state[size], &end_mark, sizeof end_mark);
    return state;
}

}  // namespace

Gadgets::Gadgets(const ProcessImage& image)
    : system_call_and_return(image.find_c_code("\x0f\x05\xc3")),
      signal_return(image.find_c_code("\x48\xc7\xc0\x0f\0\0\0\x0f\x05"sv)) {
    if (signal_return == 0) {
        signal_return = image.find_c_code("\xb8\x0f\0\0\0\x0f\x05"sv);
    }
    if (system_call_and_return == 0 || signal_return == 0) {
        throw TargetChanged("its C library lacks the instructions that attaching needs");
    }
}

BorrowedThread::BorrowedThread(const Target& target, const Gadgets& gadgets, pid_t id,
                               const user_regs_struct& registers, std::size_t reserved_bytes)
    : gadgets_(gadgets),
      id_(id),
      registers_(registers),
      vector_state_(64 << 10),
      vector_state_type_(NT_X86_XSTATE) {
    trace(PTRACE_SETOPTIONS, id_, 0, PTRACE_O_TRACESYSGOOD);
    trace(PTRACE_GETSIGMASK, id_, sizeof signal_mask_, &signal_mask_);
    iovec buffer{vector_state_.data(), vector_state_.size()};
    if (ptrace(PTRACE_GETREGSET, id_, vector_state_type_, &buffer) != 0) {
        trace(PTRACE_GETREGSET, id_, vector_state_type_ = NT_PRFPREG, &buffer);
    }
    vector_state_.resize(buffer.iov_len);
    write_signal_frame(target, reserved_bytes);
    // Set the registers before the mask: if the tracer dies, only the signal frame can restore the
    // mask.
    user_regs_struct parked = registers_for(gadgets_.signal_return);
    parked.rsp += sizeof frame_;
    trace(PTRACE_SETREGS, id_, 0, &parked);
    trace(PTRACE_SETSIGMASK, id_, sizeof signal_mask_, &all_but_setxid_signal);
}

BorrowedThread::~BorrowedThread() {
    iovec buffer{vector_state_.data(), vector_state_.size()};
    ptrace(PTRACE_SETREGSET, id_, vector_state_type_, &buffer);
    ptrace(PTRACE_SETSIGMASK, id_, sizeof signal_mask_, &signal_mask_);
}

void BorrowedThread::write_signal_frame(const Target& target, std::size_t reserved_bytes) {
    const std::vector<std::uint8_t> vectors = for_signal_frame(vector_state_);
    const std::uintptr_t vectors_at =
        (registers_.rsp - red_zone_bytes - reserved_bytes - vectors.size()) / 64 * 64;
    target.write(vectors_at, vectors.data(), vectors.size());

    const user_regs_struct r = restarting(registers_);
    const std::array<unsigned long long, REG_CSGSFS + 1> general{r.r8,
                                                                 r.r9,
                                                                 r.r10,
                                                                 r.r11,
                                                                 r.r12,
                                                                 r.r13,
                                                                 r.r14,
                                                                 r.r15,
                                                                 r.rdi,
                                                                 r.rsi,
                                                                 r.rbp,
                                                                 r.rbx,
                                                                 r.rdx,
                                                                 r.rax,
                                                                 r.rcx,
                                                                 r.rsp,
                                                                 r.rip,
                                                                 r.eflags,
                                                                 r.cs | r.ss << 48};
    struct {
        std::uintptr_t return_address;
        ucontext_t context;
    } frame{gadgets_.signal_return, {}};
    std::memcpy(frame.context.uc_mcontext.gregs, general.data(), sizeof general);
    frame.context.uc_mcontext.fpregs = reinterpret_cast<fpregset_t>(vectors_at);
    std::memcpy(&frame.context.uc_sigmask, &signal_mask_, sizeof signal_mask_);
    // The kernel leaves the alternate signal stack alone if the flags make no sense.
    frame.context.uc_stack.ss_flags = SS_ONSTACK | SS_DISABLE;
    frame_ = (vectors_at - sizeof frame) / 16 * 16 - sizeof frame.return_address;
    target.write(frame_, &frame, sizeof frame);
}

user_regs_struct BorrowedThread::registers_for(std::uintptr_t instruction) const {
    constexpr std::uint64_t direction_flag = 0x400;
    user_regs_struct registers = registers_;
    registers.rip = instruction;
    registers.rsp = frame_;
    registers.orig_rax = no_system_call;
    registers.eflags &= ~direction_flag;
    return registers;
}

long BorrowedThread::system_call(long number, const std::array<std::uintptr_t, 6>& arguments) {
    user_regs_struct registers = registers_for(gadgets_.system_call_and_return);
    registers.rax = static_cast<std::uint64_t>(number);
    std::tie(registers.rdi, registers.rsi, registers.rdx, registers.r10, registers.r8,
             registers.r9) = std::tuple_cat(arguments);
    return run(registers);
}

void BorrowedThread::call(std::uintptr_t function) {
    run(registers_for(function));
}

void BorrowedThread::write_code(std::uintptr_t address, std::string_view code) const {
    for (std::size_t at = 0; at < code.size(); at += sizeof address) {
        std::uintptr_t word = 0;
        std::memcpy(&word, &code[at], sizeof word);
        trace(PTRACE_POKEDATA, id_, address + at, word);
    }
}

// WNOWAIT leaves the stop pending, so the kernel still delivers its signal if the tracer is killed.
int BorrowedThread::resume_until_stop(int request, int signal) const {
    trace(request, id_, 0, signal);
    siginfo_t stop{};
    if (waitid(P_PID, static_cast<id_t>(id_), &stop, WSTOPPED | WEXITED | WNOWAIT | __WALL) != 0 ||
        stop.si_code != CLD_TRAPPED) {
        throw TargetChanged();
    }
    return stop.si_status;
}

long BorrowedThread::run(const user_regs_struct& start) {
    trace(PTRACE_SETREGS, id_, 0, &start);
    user_regs_struct now{};
    long result = -ENOSYS;
    for (int signal = 0;;) {
        const int status = resume_until_stop(PTRACE_SYSCALL, signal);
        signal = status < NSIG ? status : 0;
        if (status != system_call_stop) {
            continue;
        }
        trace(PTRACE_GETREGS, id_, 0, &now);
        if (now.orig_rax == SYS_rt_sigreturn && now.rsp == frame_ + sizeof frame_) {
            break;
        }
        if (now.rip == gadgets_.system_call_and_return + system_call_instruction_bytes) {
            result = static_cast<long>(now.rax);
        }
    }
    // Skip `rt_sigreturn`, but point the thread at it again, so that it makes the call if the
    // tracer dies.
    now.orig_rax = no_system_call;
    now.rip = gadgets_.signal_return;
    trace(PTRACE_SETREGS, id_, 0, &now);
    trace(PTRACE_INTERRUPT, id_, 0, 0);
    resume_until_stop(PTRACE_CONT, 0);
    return result;
}

}  // namespace heapscope::attach
