// Makes calls in a thread of another process, in such a way that the thread recovers by itself if
// its tracer is killed.
//
// The thread's whole state is first written below its stack pointer, in the form that the kernel
// gives a signal handler. Each call then returns to the C library's `rt_sigreturn`:
//
//     the program's frames | red zone | reserved | vector registers | context | return address
//
// So there is no moment at which the thread depends on its tracer. Normally it never gets as far as
// that system call, which would forget how long a sleep has yet to last. We stop it at the entry,
// and put its registers back ourselves.
#pragma once

#include <sys/user.h>

#include <array>

#include "heapscope/attach/process_image.h"
#include "heapscope/base/red_zone.h"

namespace heapscope::attach {

/// Addresses in the target's C library.
struct Gadgets {
    /// Throws std::runtime_error if it lacks one.
    explicit Gadgets(const ProcessImage& image);

    std::uintptr_t system_call_and_return;
    std::uintptr_t signal_return;
};

class BorrowedThread {
public:
    /// The stack that the signal frame and the calls need below the reserved bytes.
    static constexpr std::size_t stack_bytes = 32 << 10;

    /// The thread must be stopped by `PTRACE_INTERRUPT`. Its signals wait while this lives, and
    /// afterwards it is stopped in that way again. The caller then sets its general registers.
    BorrowedThread(const Target& target, const Gadgets& gadgets, pid_t id,
                   const user_regs_struct& registers, std::size_t reserved_bytes);
    ~BorrowedThread();
    BorrowedThread(const BorrowedThread&) = delete;
    BorrowedThread& operator=(const BorrowedThread&) = delete;

    // These throw `TargetChanged` if the thread is gone.

    /// Gives a negated errno value on failure.
    long system_call(long number, const std::array<std::uintptr_t, 6>& arguments);
    void call(std::uintptr_t function);
    /// Writes even where the process may not. The size is a multiple of a word.
    void write_code(std::uintptr_t address, std::string_view code) const;

private:
    void write_signal_frame(const Target& target, std::size_t reserved_bytes);
    user_regs_struct registers_for(std::uintptr_t instruction) const;
    /// Gives the result of the system call at the gadget, if it made one.
    long run(const user_regs_struct& start);
    /// Resumes the thread, waits for its next stop, and returns that stop's `si_status`.
    int resume_until_stop(int request, int signal) const;

    const Gadgets& gadgets_;
    pid_t id_;
    user_regs_struct registers_;
    std::uint64_t signal_mask_ = 0;
    /// In the layout of XSAVE, or of FXSAVE on a machine without that.
    std::vector<std::uint8_t> vector_state_;
    int vector_state_type_;
    std::uintptr_t frame_ = 0;
};

}  // namespace heapscope::attach
