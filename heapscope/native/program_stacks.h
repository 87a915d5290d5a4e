#pragma once

#include "heapscope/inspect/holders/stacks.h"

namespace heapscope::native {

class ProgramStacks final : public inspect::Stacks {
public:
    Vector<inspect::StackFrame> unwind(const inspect::RestingThread&) override { return {}; }
    void for_each_variable(const inspect::StackFrame&, inspect::VariableVisitor&) override {}
};

}  // namespace heapscope::native
