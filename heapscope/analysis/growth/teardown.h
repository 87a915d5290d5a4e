// A snapshot after the clean-up shows a creep as freed, which it was all along going to be.
#pragma once

#include "heapscope/analysis/growth/findings.h"

namespace heapscope::growth {

/// More steps than this after the first frees are part of the run.
inline constexpr std::size_t most_teardown_steps = 3;

/// `find_growth`, but it first removes up to `most` last steps if what had grown is freed in them.
Findings find_growth_before_teardown(Series& series, std::size_t most = most_teardown_steps);

}  // namespace heapscope::growth
