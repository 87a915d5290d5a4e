#pragma once

#include <cstddef>
#include <functional>

namespace heapscope::analysis {

/// Calls `work(i)` for each i below `count`, on several threads. Each call returns a function, and
/// those are run one at a time in the order of i. Each thread waits for its turn, so only a few
/// results are in memory at once. The first failure in that order is rethrown.
void run_in_order(std::size_t count, const std::function<std::function<void()>(std::size_t)>& work);

}  // namespace heapscope::analysis
