// The peak that budgets judge, which is that of the stacks that --ignore leaves.
#pragma once

#include "heapscope/analysis/stack_table.h"

namespace heapscope::analysis {

struct Peak {
    std::int64_t bytes = 0;
    std::int64_t at_most = 0;        ///< what it could have been between two saved states
    std::int64_t ignored_bytes = 0;  ///< the most that the ignored stacks held in one state
    /// The highest state that has stacks, if any has.
    std::optional<std::size_t> state;
};

/// Only the whole heap's peak is recorded exactly. If some stacks are ignored, the highest of the
/// saved states stands for the peak of the others.
Peak peak_of(const CodeModel& code);

/// Empty if no state has stacks.
StackTable stacks_at(const CodeModel& code, const Peak& peak);

}  // namespace heapscope::analysis
