#pragma once

#include "heapscope/analysis/growth/series.h"

namespace heapscope::growth {

/// Sets of tracks that are judged as a sum too: the sites between which one buffer moves as it is
/// reallocated, and then the stacks of one cause.
std::vector<TrackList> find_families(const Series& series);

}  // namespace heapscope::growth
