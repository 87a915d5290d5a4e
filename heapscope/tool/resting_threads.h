#pragma once

#include "heapscope/inspect/threads.h"

namespace heapscope::tool {

class ProgramThreads final : public inspect::Threads {
public:
    inspect::RestingThreads bring_to_rest() override { return {}; }
    std::string_view let_go() override { return {}; }
};

}  // namespace heapscope::tool
