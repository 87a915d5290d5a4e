// From a profile's states to the series that the classifier reads.
#pragma once

#include "heapscope/analysis/code/model.h"
#include "heapscope/analysis/growth/sampling.h"
#include "heapscope/analysis/growth/series.h"

namespace heapscope::growth {

struct SiteTracks {
    Series series;
    /// One site of each track; empty if the sampling has only totals, which are the one track.
    std::vector<profile::SiteId> sites;
    double origin = 0;  ///< the step or the time of the series' position 0
};

/// Sites of the same stack are one track, whatever their threads.
SiteTracks tracks_of(const analysis::CodeModel& code, const Sampling& sampling,
                     bool judges_every_stack);

}  // namespace heapscope::growth
