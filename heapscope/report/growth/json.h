// Growth in JSON.
#pragma once

#include "heapscope/analysis/growth/merged.h"
#include "heapscope/report/json.h"

namespace heapscope::report {

/// Writes the fields of `heapscope growth --json` into the open object.
void write_growth_fields(JsonWriter& json, const growth::MergedGrowth& merged,
                         std::size_t most_causes = SIZE_MAX);

/// Writes the field `causes`: the first `most` growing ones.
void write_causes(JsonWriter& json, const growth::MergedGrowth& merged,
                  std::size_t most = SIZE_MAX);

/// Writes the field `resident`, which is null if no process was judged.
void write_resident_growth(JsonWriter& json, const growth::MergedGrowth& merged);

void write_growth_site(JsonWriter& json, const growth::Site& site, const growth::Summary& process);

}  // namespace heapscope::report
