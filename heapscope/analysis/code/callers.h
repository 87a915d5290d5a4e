// Which levels of a stack a report shows, when it has no room for all.
#pragma once

#include "heapscope/analysis/code/stack_index.h"

namespace heapscope::analysis {

struct ShownCallers {
    std::vector<std::size_t> levels;  ///< innermost first
    std::size_t left_out = 0;         ///< those that would have been shown with more room
};

/// Returns the first `most` informative callers of the level `head`. If the cause lies further out
/// than these, it replaces the last one, so that it is always shown.
ShownCallers shown_callers(const CallStack& stack, std::size_t head, std::size_t most);
ShownCallers shown_callers(const StackIndex& index, const Stack& stack, std::size_t head,
                           std::size_t most);

/// The short name of what the stack's cause called; empty if that was the allocator itself.
std::string via_of(const CallStack& stack);

}  // namespace heapscope::analysis
