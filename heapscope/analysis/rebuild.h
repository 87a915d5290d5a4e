#pragma once

#include "heapscope/analysis/stack_table.h"

namespace heapscope::analysis {

/// Maps each place of `older` to the same place in `newer`, although a rebuild may have changed
/// addresses, folders and line numbers. It aligns each function's calls in their order. Where calls
/// were added or removed, it prefers the pairs that agree in callee, size and line.
std::vector<Place> find_counterparts(const StackTable& older, const StackTable& newer);

}  // namespace heapscope::analysis
