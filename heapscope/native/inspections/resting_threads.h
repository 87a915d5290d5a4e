// Brings the program's threads to rest without a signal. A thread is stopped by ptrace, or else
// left asleep in the kernel: if a stop would disturb its system call, or if ptrace is not allowed.
// Such a thread may wake, and then the scan is void.
#pragma once

#include "heapscope/base/hash_index.h"
#include "heapscope/native/stopping/tasks.h"
#include "heapscope/native/stopping/traced_thread.h"
#include "heapscope/native/stopping/tracer.h"

namespace heapscope::native {

/// For a thread that has the symbol reader and all parts of the recorder, and blocks all signals.
class ProgramThreads final : public inspect::Threads {
public:
    /// `own` are the calling thread's registers, from before it left its stack.
    explicit ProgramThreads(const inspect::Registers& own) : own_(own) {}

    inspect::RestingThreads bring_to_rest() override;
    std::string_view let_go() override;

private:
    struct Task {
        enum class Rest : std::uint8_t { none, to_stop, stopped, asleep, left_out };

        TaskNumber number{};
        Rest rest = Rest::none;
        /// As of the last look.
        TaskStatus status;
        /// For one that is asleep.
        SystemCall call;
        std::uint64_t asleep_since_ns = 0;
        /// It has been seen awake, so its call is young and would probably not outlast the scan.
        bool is_busy = false;
        TracedThread traced;
    };

    /// Decides what to do with each thread. True if all were at rest already.
    bool look_at_all();
    bool look_at(Task& task);
    bool can_stop(const Task& task) const;
    /// False if one has not stopped in time.
    bool stop_chosen();
    void interrupt_chosen();
    void resume_all();
    void end();
    inspect::RestingThread describe(const Task& task) const;
    /// Returns why it could not, or else nothing.
    std::string_view stop_others();
    std::string_view why_not_at_rest() const;

    const inspect::Registers& own_;
    WordMap<Task> tasks_;
    Tracer tracer_;
    bool has_tracer_ = true;
};

}  // namespace heapscope::native
