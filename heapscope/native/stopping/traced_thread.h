// Stops a thread by ptrace without a signal, and lets it go on as if nothing had happened. It needs
// nothing else of the profiler, and the thread may be any process's but the caller's.
#pragma once

#include <sys/user.h>

#include "heapscope/inspect/threads.h"
#include "heapscope/native/stopping/system_calls.h"

namespace heapscope::native {

/// Only on amd64 are the registers of an interrupted call known well enough to restart it.
#if defined(__x86_64__)
constexpr bool can_trace_threads = true;
using SavedRegisters = user_regs_struct;
#else
constexpr bool can_trace_threads = false;
struct SavedRegisters {};
#endif

class TracedThread {
public:
    enum class State : std::uint8_t { untraced, refused, stopping, stopped, gone };

    TracedThread() = default;
    explicit TracedThread(long id) : id_(id) {}

    // One and the same thread must make these calls. They allocate nothing.

    /// Leaves it `stopping`, `refused` or `gone`. It runs none of its own code from now on.
    void interrupt();
    /// Sees whether it has stopped or gone by now.
    void poll();
    /// Passes on the signal that it was about to get, and restarts a call that failed with EINTR.
    void resume();

    /// A SIGSTOP to the process is complete, and its parent is told, only once each thread has seen
    /// it. This lets a stopped thread see it, and stops it again before it runs any of its own
    /// code.
    static void join_any_group_stop(long id);

    State state() const { return state_; }

    // These are for a thread that has stopped.

    /// It has stopped on its way to a signal, and not at our request.
    bool is_getting_signal() const { return signal_ != 0; }
    /// The call that it is on its way out of.
    SystemCall call() const;
    /// That call has done nothing yet, and will be made again.
    bool restarts_call() const;
    /// Fills in the registers, the thread pointer and the other words.
    void describe(inspect::RestingThread& thread) const;
    /// What it will go on with.
    SavedRegisters& registers() { return registers_; }

private:
    bool read_registers();

    long id_ = 0;
    State state_ = State::untraced;
    int signal_ = 0;
    SavedRegisters registers_{};
    decltype(inspect::RestingThread::other_words) vector_words_{};
};

}  // namespace heapscope::native
