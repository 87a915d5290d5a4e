// A process that waits for work shows nothing about its growth.
#pragma once

#include "heapscope/analysis/growth/span.h"

namespace heapscope::growth {

/// In microseconds.
double wall_time_of(const profile::Profile& profile, StateRange range);

/// The stretches in which the process was idle for far longer than it usually is between two loads.
/// None if it had no load after its start-up. Unless time goes by the clock, it takes the process's
/// processor time to tell a pause from a computation.
std::vector<StateRange> find_long_pauses(const profile::Profile& profile, StateRange range,
                                         bool by_the_clock);

}  // namespace heapscope::growth
