// A rise is not growth if frees of like blocks balance it. The narrowest likeness is tried first,
// because the noise of a wide pool could hide a balance that a narrow pool shows.
#pragma once

#include "heapscope/analysis/growth/findings.h"

namespace heapscope::growth {

/// Clears the rises that frees of like blocks balance.
void offset_rises(const Series& series, const Peers& peers, std::vector<Rise>& rises);

}  // namespace heapscope::growth
