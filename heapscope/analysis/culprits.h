#pragma once

#include "heapscope/analysis/stack_table.h"

namespace heapscope::analysis {

/// A site with its bytes at the peak, or its rise since the baseline.
struct Culprit {
    CallStack stack;
    std::int64_t bytes = 0;
};

struct Culprits {
    std::vector<Culprit> stacks;
    /// The sums of the stacks that have one cause, each with the largest of them.
    std::vector<Culprit> causes;
};

/// What rose most, largest first. A line that is only reached by another way than before, as after
/// a refactoring, has not risen.
Culprits largest_rises(const StackTable& table, std::size_t most);

}  // namespace heapscope::analysis
