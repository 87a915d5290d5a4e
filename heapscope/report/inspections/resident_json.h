#pragma once

#include "heapscope/analysis/inspections/resident.h"
#include "heapscope/report/json.h"

namespace heapscope::report {

/// Writes the object of `heapscope resident --json`.
void write_resident(JsonWriter& json, std::span<const analysis::Residency> processes);

}  // namespace heapscope::report
