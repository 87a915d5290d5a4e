// The tables of `top` and `diff`, as text and as JSON.
#pragma once

#include "heapscope/analysis/ranking.h"
#include "heapscope/analysis/selection.h"
#include "heapscope/report/json.h"
#include "heapscope/report/text.h"

namespace heapscope::report {

/// The names of the command line, in the order of the enumerators.
const std::vector<std::string>& grouping_names();
const std::vector<std::string>& metric_names();
const std::vector<std::string>& kind_names();

/// `Mappings`, `Threads' stacks`
std::string_view kind_title(profile::MemoryKind kind);
/// The JSON field that holds a kind other than the heap: `mappings`, `thread_stacks`.
std::string_view kind_key(profile::MemoryKind kind);

struct RankingView {
    const analysis::StackTable& table;
    const analysis::RankingQuery& query;
    Style style;
    std::size_t most_rows = SIZE_MAX;
    bool knows_blocks = true;
    profile::MemoryKind kind = profile::MemoryKind::heap;

    /// A value of the query's metric.
    std::string amount(std::int64_t value) const;
    std::string change(std::int64_t value) const;
};

/// The text of a place's row, printable and within `room`.
std::string describe_row(const analysis::Place& one, const analysis::RankingQuery& query,
                         const Style& style, std::size_t room);

/// A row for each, the growing and the largest first; nothing for a single process.
std::string draw_shares(const RankingView& view, std::vector<analysis::ProcessShare> shares,
                        bool are_changes);
/// Writes an array.
void write_shares(JsonWriter& json, const RankingView& view,
                  const std::vector<analysis::ProcessShare>& shares);

/// `Live bytes`, `Temporary allocations`, `Mappings, outside the heap: live bytes`
std::string metric_title(profile::Counter metric,
                         profile::MemoryKind kind = profile::MemoryKind::heap);

/// Draws the columns flat, flat %, sum %, cumulative and cumulative %. The last two are left out
/// where they would equal the flat ones.
std::string draw_top(const RankingView& view, const analysis::Ranking& ranking);
/// The same rows with fewer figures, to leave room for the names.
std::string draw_stacks(const RankingView& view, const analysis::Ranking& ranking);
std::string draw_diff(const RankingView& view, const analysis::Ranking& ranking);
std::string draw_neighbours(const RankingView& view, const analysis::Neighbours& neighbours,
                            const std::string& function);

/// Writes the fields `kind`, `metric`, `by` and the totals into the open object.
void write_totals(JsonWriter& json, const RankingView& view, const analysis::Ranking& ranking);
/// Writes an array.
void write_rows(JsonWriter& json, const RankingView& view, const std::vector<analysis::Row>& rows);

}  // namespace heapscope::report
