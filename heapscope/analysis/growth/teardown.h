// A snapshot after the clean-up shows a creep as freed, which it was all along going to be.
#pragma once

#include "heapscope/analysis/growth/series.h"

namespace heapscope::growth {

/// How many whole steps come before the teardown, which takes `most` steps at most. It begins where
/// a site that had grown gives back half of its gain, or where the heap halves.
std::size_t steps_before_teardown(const Series& series, std::size_t most);

}  // namespace heapscope::growth
