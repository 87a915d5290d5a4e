// From a profile's states to the series that the tests read.
#pragma once

#include "heapscope/analysis/code/model.h"
#include "heapscope/analysis/growth/span.h"

namespace heapscope::growth {

struct SiteTracks {
    Series series;
    /// One site of each recorded track; those come first. Empty if the span has only totals, which
    /// are the one track.
    std::vector<profile::SiteId> sites;
};

/// Returns a series with the span's samples and no tracks.
Series empty_series(const Span& span);

/// Builds the tracks of one kind of memory. Sites with the same stack share a track, whatever their
/// threads.
SiteTracks tracks_of(const analysis::CodeModel& code, const Span& span, profile::MemoryKind kind,
                     bool judges_every_stack);

}  // namespace heapscope::growth
