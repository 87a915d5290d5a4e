#pragma once

#include "heapscope/base/hash_index.h"
#include "heapscope/inspect/holders/stacks.h"
#include "heapscope/inspect/stacks/unwind_tables.h"

namespace heapscope::inspect {

/// Walks the stacks of resting threads, and recovers each frame's registers.
class Unwinder {
public:
    explicit Unwinder(ProgramImage& image) : image_(image) {}

    /// See `Stacks::unwind`.
    Vector<StackFrame> unwind(const RestingThread& thread);
    /// Whether the code is native mode's, or that of the library that makes requests.
    bool belongs_to_profiler(std::uintptr_t code) const;

private:
    struct Code {
        std::optional<UnwindRules> rules;
        bool ends_call = false;
    };

    /// It lasts until the next call.
    const Code& code_at(std::uintptr_t address);
    /// The instruction is 0 if there is no caller, and the stack pointer is unknown on failure.
    Registers caller_of(const Registers& callee, const UnwindRules& rules);

    ProgramImage& image_;
    WordMap<Code> codes_;
};

}  // namespace heapscope::inspect
