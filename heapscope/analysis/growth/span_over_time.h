#pragma once

#include "heapscope/analysis/growth/span.h"

namespace heapscope::growth {

/// The snapshots and samples from the first allocation up to the heap's teardown, without the long
/// pauses.
Span span_over_time(const profile::Profile& profile, StateRange range);

}  // namespace heapscope::growth
