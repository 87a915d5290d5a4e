// A process's history as a table, which the CSV and the SQLite export share.
#pragma once

#include <variant>

#include "heapscope/profile/profile.h"

namespace heapscope::report::exports {

/// Nothing if the input cannot tell the value, a number, or text that is not yet printable.
using Cell = std::variant<std::monostate, std::int64_t, std::string_view>;

inline Cell number_if(bool known, std::int64_t number) {
    return known ? Cell(number) : Cell();
}

inline Cell number_cell(const std::optional<std::int64_t>& number) {
    return number ? Cell(*number) : Cell();
}

inline Cell text_cell(std::string_view text) {
    return text.empty() ? Cell() : Cell(text);
}

/// A snapshot, or the peak or the final state where those are not snapshots.
struct TimelineRow {
    std::size_t state = 0;
    std::optional<std::int64_t> snapshot;
    std::optional<std::int64_t> step;
    std::string series;  ///< the one in which it is that step
    /// Whether the selectors `peak` and `final` name it.
    bool is_peak = false;
    bool is_final = false;
};

/// In the order of time.
std::vector<TimelineRow> timeline_of(const profile::Profile& profile);

struct NamedCell {
    std::string_view name;
    Cell cell;
};

/// The same names in the same order for every row. The text points into the profile.
std::vector<NamedCell> cells_of(const profile::Profile& profile, const TimelineRow& row);

/// Appends the columns for mappings, stacks and the program's resident size.
void add_cells_outside_heap(std::vector<NamedCell>& cells, const profile::Profile& profile,
                            const TimelineRow& row);

}  // namespace heapscope::report::exports
