#pragma once

#include "heapscope/analysis/summary.h"

namespace heapscope::report {

/// An element of `report --json`'s `processes`.
std::string process_json(const profile::Profile& profile, const analysis::Summary& summary);

}  // namespace heapscope::report
