// The text of `heapscope resident`.
#pragma once

#include "heapscope/analysis/inspections/resident.h"
#include "heapscope/report/text.h"

namespace heapscope::report {

/// One process in full, or a row for each of several and then the largest in full.
std::string resident_section(std::span<const analysis::Residency> processes, const Style& style);

/// The same for `report`, where a process without an inspection takes one sentence. Empty if the
/// resident size was never measured.
std::string brief_resident_section(std::span<const analysis::Residency> processes,
                                   const Style& style);

/// The process that is shown in full. There must be one.
const analysis::Residency& largest_of(std::span<const analysis::Residency> processes);

}  // namespace heapscope::report
