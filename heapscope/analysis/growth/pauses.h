// Finds the times in which a process was idle, since those say nothing about its growth.
#pragma once

#include "heapscope/analysis/growth/span.h"

namespace heapscope::growth {

/// In microseconds.
double wall_time_of(const profile::Profile& profile, StateRange range);

/// Returns the intervals in which the process was idle for far longer than its usual gap between
/// two loads. There are none if it had no load after its start-up. Unless `by_the_clock`, the
/// profile must have the processor time, which tells a pause from a computation.
std::vector<StateRange> find_long_pauses(const profile::Profile& profile, StateRange range,
                                         bool by_the_clock);

}  // namespace heapscope::growth
