// Roots by the bytes that only they keep alive: the result of `heapscope top --by root`.
#pragma once

#include "heapscope/analysis/inspections/scans.h"

namespace heapscope::analysis {

struct RankedRoot {
    Root root;
    format::RootTotals totals;
};

struct RootRanking {
    std::vector<ChosenScan> scans;  ///< one for each process
    std::int64_t bytes = 0;
    std::vector<RankedRoot> roots;  ///< most sole bytes first
    /// The rows that are not single roots: lost blocks, cycles, and the sums of smaller roots.
    std::vector<RankedRoot> rest;
};

/// Throws `Error` if the selector names no inspection with a scan.
RootRanking rank_roots(const CodeModel& code, const std::optional<std::string>& selector);

/// Adds up the equal roots of several processes, or threads.
RootRanking sum_of(std::span<const RootRanking> processes, Threads threads);

}  // namespace heapscope::analysis
