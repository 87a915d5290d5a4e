#pragma once

#include "heapscope/profile/timeline.h"

namespace heapscope::report::html {

/// The process's own sites that ever changed, those that matter most first. A site matters by its
/// largest share of any figure that the page shows, so a slow creep ranks with the large arrays.
std::vector<profile::SiteId> sites_by_weight(const profile::Profile& profile,
                                             const std::vector<profile::Series>& series);

}  // namespace heapscope::report::html
