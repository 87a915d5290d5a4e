// Which inspection a result is from, in words and in JSON. Nothing is printable yet.
#pragma once

#include "heapscope/analysis/inspections/choice.h"
#include "heapscope/analysis/inspections/line_uses.h"
#include "heapscope/report/json.h"

namespace heapscope::report {

/// `snapshot 9, step 8` or `exit, 1.50 s into the run`
std::string describe_occasion(const analysis::InspectionMoment& inspection);

/// Returns footnotes that say if the inspection came during the teardown, and if there are others.
/// `count` is the number of inspections.
std::vector<std::string> inspection_footnotes(const analysis::InspectionMoment& inspection,
                                              std::size_t count);

/// Writes an object with `index`, `reason` and `in_teardown`, or null.
void write_inspection(JsonWriter& json,
                      const std::optional<analysis::InspectionMoment>& inspection);

/// `, unrecorded` or `, partly inherited`; empty if all of the line's blocks were recorded.
std::string describe_origin(const analysis::LineUse& line);

}  // namespace heapscope::report
