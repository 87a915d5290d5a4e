// The results of `heapscope holders` and `heapscope top --by root`, in words and in JSON.
#pragma once

#include "heapscope/analysis/inspections/held_lines.h"
#include "heapscope/analysis/inspections/root_ranking.h"
#include "heapscope/report/holder.h"

namespace heapscope::report {

/// How much of each line is shown.
struct HoldersLayout {
    Style style;
    bool shows_all = false;  ///< every holder, and every step of its path
};

/// One process in full, or a row for each of several and then the largest in full.
std::string holders_section(std::span<const analysis::HeldLines> processes,
                            const HoldersLayout& layout);
void write_holders(JsonWriter& json, std::span<const analysis::HeldLines> processes);

/// `most_rows` limits the single roots, and not the sums below them. The text also keeps the roots
/// that hold much.
std::string roots_section(const analysis::RootRanking& ranking, std::size_t most_rows,
                          const Style& style);
void write_roots(JsonWriter& json, const analysis::RootRanking& ranking, std::size_t most_rows);

}  // namespace heapscope::report
