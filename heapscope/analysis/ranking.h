// The rows of `top` and `diff`.
#pragma once

#include "heapscope/analysis/stack_table.h"

namespace heapscope::analysis {

enum class Grouping : std::uint8_t { function, line, file, library, stack, cause };

struct RankingQuery {
    Grouping grouping = Grouping::function;
    profile::Counter metric = profile::Counter::live_bytes;
    bool by_cumulative = false;
    /// Charge the innermost frame, even if it is a runtime's, and give its other frames rows too.
    bool runtime_frames = false;
    /// Charge the cause, as `Grouping::cause` always does.
    bool from_cause = false;
    /// Overloads and a template's instances are one row, as their short names could not be told
    /// apart.
    bool by_short_names = false;
    /// Stacks that agree in this many of the program's callers are one row.
    std::optional<std::size_t> callers;

    /// The level that a stack is charged to.
    std::size_t first_level(const Stack& stack) const;
    /// Whether each stack counts in only one row, so that cumulative and flat figures are equal.
    bool is_flat() const { return grouping == Grouping::stack || grouping == Grouping::cause; }
};

/// Returns the grouping for one place. Code without symbols has no functions, so each call there
/// gets its own row.
Grouping grouping_of(const Place& place, const RankingQuery& query);

/// In a comparison, `flat` and `cumulative` are differences.
struct Row {
    /// The largest of the stacks that make up the row, and the row's place in it.
    StackId stack{};
    std::size_t level = 0;
    profile::Counters flat;
    profile::Counters cumulative;
    profile::Counters flat_before;
};

struct Ranking {
    /// The largest first, whatever the sign. Rows in which the metric is 0 are left out.
    std::vector<Row> rows;
    profile::Counters total;
    profile::Counters total_before;
    profile::Counters selected;  ///< what --focus and --ignore leave of `total`

    std::int64_t left_out_bytes() const { return (total - selected)[profile::Counter::live_bytes]; }
};

Ranking rank(const StackTable& table, const RankingQuery& query);

/// The direct callers and callees of one function. A row's `cumulative` is what passes between it
/// and the function.
struct Neighbours {
    std::vector<Row> callers;
    std::vector<Row> callees;
    profile::Counters flat;
    profile::Counters cumulative;
};

Neighbours neighbours_of(const StackTable& table, const RankingQuery& query,
                         const std::string& function);

inline const Place& place_of(const StackTable& table, const Row& row) {
    return table.place(table.stack(row.stack).places[row.level]);
}

}  // namespace heapscope::analysis
