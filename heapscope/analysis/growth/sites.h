// From the findings on tracks to what the reports list: sites, and the causes that they add up to.
#pragma once

#include "heapscope/analysis/growth/growth.h"
#include "heapscope/analysis/growth/tracks.h"

namespace heapscope::growth {

Site site_of(const Finding& finding, const analysis::CodeModel& code, const SiteTracks& tracks,
             const Span& span);

/// Whether the cause calls several functions, so that no single `via` describes its whole rate.
bool makes_several_calls(const Cause& cause);

struct Causes {
    /// Every growing one, then at most `most_others` of the rest, in the order of `is_worse`.
    std::vector<Cause> listed;
    std::size_t others = 0;  ///< how many there are that do not grow
};

Causes causes_of(const std::vector<Finding>& findings, const analysis::CodeModel& code,
                 const SiteTracks& tracks, const Span& span, std::size_t most_others);

/// By `order_of`.
bool is_worse(const Site& site, const Site& other);

/// Adds the figures of the same cause in another process.
void add_to(Cause& sum, Cause part);

/// `count` of the values, evenly spaced from the first to the last.
std::vector<double> resampled(const std::vector<double>& values, std::size_t count);

}  // namespace heapscope::growth
