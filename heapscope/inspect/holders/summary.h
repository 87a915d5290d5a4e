#pragma once

#include "heapscope/inspect/holders/roots.h"
#include "heapscope/inspect/site_tally.h"

namespace heapscope::inspect {

/// Each site's largest holders with their paths, and the largest roots. The rest is summed by kind.
/// `origins` is what the groups' kinds refer to.
recorder::Holders summarize(const PathGraph& graph, std::span<const Root> roots,
                            std::span<const LiveBlock> origins, SiteTally& sites);

}  // namespace heapscope::inspect
