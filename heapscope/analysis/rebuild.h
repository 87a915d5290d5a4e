#pragma once

#include "heapscope/analysis/stack_table.h"

namespace heapscope::analysis {

/// For each place of `older`, the same place in `newer`, though addresses, folders and line
/// numbers may all have changed. A function's calls are paired off in their order; where some were
/// added or removed, the pairs that agree in callee, size and line are preferred.
std::vector<Place> find_counterparts(const StackTable& older, const StackTable& newer);

}  // namespace heapscope::analysis
