// Which of a long run's points the page keeps.
#pragma once

#include "heapscope/analysis/plot.h"
#include "heapscope/profile/timeline.h"

namespace heapscope::report::html {

/// How many series, from the longest down, can be the timeline's axis.
inline constexpr std::size_t most_step_axes = 8;

/// The positions of about `most` states, in order. They include the peak, the final state and the
/// ends of the long series. Rare kinds, such as a few named snapshots, are thinned last.
std::vector<std::size_t> choose_states(const profile::Profile& profile,
                                       const std::vector<profile::Series>& series,
                                       std::size_t most);

}  // namespace heapscope::report::html
