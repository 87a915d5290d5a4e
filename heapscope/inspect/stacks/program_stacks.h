// Frames and their variables, the same in both modes.
//
//     program_stacks -> unwinder -> unwind_tables -> program_image
//           +---------> local_variables -> the host's `Scopes` -> dwarf/variables.h
#pragma once

#include "heapscope/inspect/stacks/local_variables.h"
#include "heapscope/inspect/stacks/unwinder.h"

namespace heapscope::inspect {

/// For one inspection.
class ProgramStacks final : public Stacks {
public:
    ProgramStacks(Scopes& scopes, const Process& process, const recorder::Frames& frames)
        : variables_(scopes, process, frames) {}

    Vector<StackFrame> unwind(const RestingThread& thread) override {
        return unwinder_.unwind(thread);
    }

    void for_each_variable(const StackFrame& frame, VariableVisitor& visitor) override {
        if (!unwinder_.belongs_to_profiler(frame.code)) {
            variables_.for_each(frame, image_, visitor);
        }
    }

private:
    ProgramImage image_;
    Unwinder unwinder_{image_};
    LocalVariables variables_;
};

}  // namespace heapscope::inspect
