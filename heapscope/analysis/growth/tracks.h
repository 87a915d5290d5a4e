// From a profile's states to the series that the classifier reads.
#pragma once

#include "heapscope/analysis/attribution.h"
#include "heapscope/analysis/growth/sampling.h"
#include "heapscope/analysis/growth/series.h"

namespace heapscope::growth {

struct SiteTracks {
    Series series;
    /// One site of each track; empty if the sampling has only totals, which are the one track.
    std::vector<profile::SiteId> sites;
};

/// Sites whose stacks read the same are one track, whatever their threads and addresses.
SiteTracks tracks_of(const profile::Profile& profile, const Sampling& sampling,
                     analysis::Attribution& attribution);

}  // namespace heapscope::growth
