// Chooses where to put the jumps from a function to its trampolines.
//
// A jump takes five bytes. It replaces a *window* of whole instructions, which the trampoline runs
// in its place. Nothing may enter a window but at its start. So in code that threads are running, a
// window is one instruction: a thread, or a signal handler's saved state, may be at any other.
//
// Three things make room for the jump:
//
//   - A hook need not be at the very instruction that it stands for. Any other of the same basic
//     block runs as often, with no allocation in between.
//   - A function's last instruction can use the padding that follows it.
//   - A window that is still too short borrows the bytes that follow, unchanged, as the upper bytes
//     of the jump's distance. That is known as *instruction punning*. It works if there is free
//     address space where such a jump lands, for a second jump that goes on to the trampoline.
//
// If a loop begins at the function's entry, its jumps get windows too, and come back behind the
// hook. Where no thread runs, the same is done for a loop that begins inside the entry's window.
#pragma once

#include "heapscope/native/triggers/code_edits.h"
#include "heapscope/native/triggers/function_code.h"
#include "heapscope/native/triggers/trampolines.h"

namespace heapscope::native {

/// Plans the edits of one object, and writes their trampolines.
class DetourPlanner {
public:
    DetourPlanner(const ObjectCode& object, Trampolines& trampolines, CodeUse use)
        : object_(object), trampolines_(trampolines), use_(use) {}

    /// Adds the edits for all the places in a function, or else none and returns the reason.
    std::string_view add(const FunctionCode& function, const std::vector<HookPlace>& places);

    const std::vector<CodeEdit>& edits() const { return edits_; }

private:
    class Plan;

    const ObjectCode& object_;
    Trampolines& trampolines_;
    CodeUse use_;
    std::vector<CodeEdit> edits_;
    /// The bytes that are displaced or borrowed, as a map from beginning to end.
    std::map<std::uintptr_t, std::uintptr_t> taken_;
};

}  // namespace heapscope::native
