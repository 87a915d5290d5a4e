// Of a block from before an attach, only the usable size is known: the request, rounded up to one
// of the allocator's size classes. Counts of blocks are therefore exact, and bytes have two bounds.
#pragma once

#include "heapscope/analysis/growth/series.h"

namespace heapscope::growth {

/// The smallest request that a usual allocator rounds up to this size.
double smallest_request(double usable_size);

/// The most by which the usable bytes that these tracks freed after the position `from` can exceed
/// the requested ones.
double rounding_after(const Series& series, const TrackList& tracks, double from);

}  // namespace heapscope::growth
