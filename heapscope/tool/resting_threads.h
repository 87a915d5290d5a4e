// The program's threads, for an inspection. The core runs one at a time, so they are at rest
// whenever the tool runs. Their registers are exact only between two translated blocks.
#pragma once

#include "heapscope/inspect/threads.h"
#include "heapscope/tool/valgrind.h"

namespace heapscope::tool {

class ProgramThreads final : public inspect::Threads {
public:
    /// `requester` is the thread whose client request is being served, if any.
    explicit ProgramThreads(ThreadId requester) : requester_(requester) {}

    /// At the process's end, these are the threads as they were when the end began.
    inspect::RestingThreads bring_to_rest() override;
    std::string_view let_go() override { return {}; }

private:
    ThreadId requester_;
};

/// Empty for a thread that the program has not named, which has the tool's name.
inline std::string_view name_given_by_program(std::string_view thread_name) {
    return thread_name.starts_with("heapscope-") ? "" : thread_name;
}

void start_following_threads();
/// Call when a thread asks to end itself, or the process.
void note_thread_exit(ThreadId thread);
void note_process_exit(ThreadId thread);
/// Call when a thread has left translated code.
void note_if_faulted(ThreadId thread);

}  // namespace heapscope::tool
