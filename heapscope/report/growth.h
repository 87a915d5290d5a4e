// Growth in words and in JSON.
#pragma once

#include "heapscope/analysis/growth/merged.h"
#include "heapscope/report/json.h"
#include "heapscope/report/text.h"

namespace heapscope::report {

/// The verdict, the processes if there are several, and the sites: the body of `heapscope growth`.
std::string growth_section(const growth::MergedGrowth& merged, const Style& style);

/// Writes the fields of `heapscope growth --json` into the open object.
void write_growth_fields(JsonWriter& json, const growth::MergedGrowth& merged);

/// A site's stack, rates and trend line. `owner`, printable, names its process among several.
std::string describe_rising_site(std::size_t number, const growth::Site& site,
                                 const growth::Summary& process, const Style& style,
                                 const std::string& owner = {});
void write_growth_site(JsonWriter& json, const growth::Site& site, const growth::Summary& process);

// Plain sentences, not yet printable, for other views.

/// `growing by 4 B a step, over 100 steps of the series "step"`
std::string describe_verdict(const growth::Summary& process);
/// For a process that lacks the series asked for, or has none: what it has instead.
std::string describe_missing_series(const growth::Summary& process);
/// `linear: +4 B and +1 block a step, from step 1`
std::string describe_growth(const growth::Site& site, const growth::Summary& process);
/// `400 B in 100 blocks`
std::string describe_holding(const growth::Site& site);
/// The forecast, what the verdict rests on, and what would sharpen it.
std::vector<std::string> growth_footnotes(const growth::Summary& process);
/// `4 B`, `0.25 B`, `1.50 KiB`
std::string format_fractional_size(double bytes);

}  // namespace heapscope::report
