// A snapshot after the clean-up shows a creep as freed, which it was all along going to be.
#pragma once

#include "heapscope/analysis/growth/series.h"

namespace heapscope::growth {

/// More steps than this after the first frees are part of the run.
inline constexpr std::size_t most_teardown_steps = 3;

/// Removes up to `most` last steps, if what had grown is all freed in them.
void drop_teardown(Series& series, std::size_t most = most_teardown_steps);

}  // namespace heapscope::growth
