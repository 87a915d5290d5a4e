// The JSON of `heapscope holders` and `heapscope top --by root`.
#pragma once

#include "heapscope/analysis/inspections/held_lines.h"
#include "heapscope/analysis/inspections/root_ranking.h"
#include "heapscope/report/json.h"

namespace heapscope::report {

void write_holders(JsonWriter& json, std::span<const analysis::HeldLines> processes);

/// `most_rows` limits the single roots, and not the sums after them.
void write_roots(JsonWriter& json, const analysis::RootRanking& ranking, std::size_t most_rows);

}  // namespace heapscope::report
