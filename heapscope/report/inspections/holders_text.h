// The text of `heapscope holders` and `heapscope top --by root`.
#pragma once

#include "heapscope/analysis/inspections/held_lines.h"
#include "heapscope/analysis/inspections/root_ranking.h"
#include "heapscope/report/text.h"

namespace heapscope::report {

/// How much of each line is shown.
struct HoldersLayout {
    Style style;
    bool shows_all = false;  ///< every holder, and every step of its path
};

/// One process in full, or a row for each of several and then the largest in full.
std::string holders_section(std::span<const analysis::HeldLines> processes,
                            const HoldersLayout& layout);

/// `most_rows` limits the single roots, and not the sums below them. The text also keeps the roots
/// that hold much.
std::string roots_section(const analysis::RootRanking& ranking, std::size_t most_rows,
                          const Style& style);

}  // namespace heapscope::report
