#pragma once

#include "heapscope/inspect/threads.h"

namespace heapscope::native {

class ProgramThreads final : public inspect::Threads {
public:
    /// `own` are the calling thread's registers, from before it left its stack.
    explicit ProgramThreads(const inspect::Registers& own) : own_(own) {}

    inspect::RestingThreads bring_to_rest() override;
    std::string_view let_go() override;

private:
    const inspect::Registers& own_;
};

}  // namespace heapscope::native
