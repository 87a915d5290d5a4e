// From the trends of single sites to the verdict on a series.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "heapscope/analysis/growth/series.h"

namespace heapscope::growth {

/// From the most serious down.
enum class Verdict : std::uint8_t { growing, undecided, steady };

std::string_view verdict_name(Verdict verdict);

struct Finding {
    /// One track, or several that grow only as a sum. The one that best stands for them is first.
    std::vector<std::uint32_t> tracks;
    SiteTrend trend;
    /// For a transfer from a single site, its track.
    std::optional<std::uint32_t> source;
    /// Another site was given the very frees that would explain this one, so either may be growing.
    bool contested = false;

    Pattern pattern() const { return trend.lead.pattern; }
};

using Group = std::vector<Finding*>;

std::vector<std::uint32_t> all_tracks(const Group& group);

struct Findings {
    Verdict verdict = Verdict::undecided;
    std::size_t steps_needed = 0;  ///< in all, if undecided
    /// Every site that changed: growing ones, worst first, then the rest in the order of `Pattern`.
    std::vector<Finding> sites;
    std::vector<Finding> ignored;  ///< taken out of `sites`
};

Findings find_growth(const Series& series);

/// Joins sites that grow only together: the stacks of one line, or the holders of one buffer.
void join_related_sites(const Series& series, std::vector<Finding>& sites);

/// Marks the rising sites that only take the place of other blocks.
void explain_by_frees(const Series& series, std::vector<Finding>& sites);

}  // namespace heapscope::growth
