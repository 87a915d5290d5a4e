#pragma once

#include "heapscope/analysis/stack_table.h"

namespace heapscope::analysis {

/// A site with its bytes at the peak, or its rise since the baseline.
struct Culprit {
    CallStack stack;
    std::int64_t bytes = 0;
};

/// The stacks that rose most, largest first. A line that is only reached by another way than
/// before, as after a refactoring, has not risen.
std::vector<Culprit> largest_rises(const StackTable& table, std::size_t most);

}  // namespace heapscope::analysis
