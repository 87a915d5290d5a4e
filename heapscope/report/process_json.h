#pragma once

#include "heapscope/analysis/summary.h"
#include "heapscope/report/json.h"

namespace heapscope::report {

/// An element of `report --json`'s `processes`.
std::string process_json(const profile::Profile& profile, const analysis::Summary& summary);

/// Writes the key `lacks` and its list.
void write_lacks(JsonWriter& json, const std::vector<profile::Lack>& lacks);

}  // namespace heapscope::report
