#pragma once

#include <cstddef>
#include <functional>

namespace heapscope::profile {

/// Calls `work(i)` for each i below `count` on several threads, and what each call returns one at
/// a time, in order. Only a few results wait at once. Rethrows the first failure in that order.
void run_in_order(std::size_t count, const std::function<std::function<void()>(std::size_t)>& work);

}  // namespace heapscope::profile
