#include "heapscope/analysis/ranking.h"

#include <algorithm>

#include "heapscope/analysis/code/callers.h"
#include "heapscope/analysis/code/names.h"
#include "heapscope/analysis/numbering.h"

namespace heapscope::analysis {
namespace {

using profile::Counter;
using profile::Counters;
using profile::index_of;
using Entry = StackTable::Entry;

std::uint64_t magnitude(std::int64_t value) {
    return value < 0 ? 0 - static_cast<std::uint64_t>(value) : value;
}

/// Calls `visit(entry, stack, first_level)` for the entries that are not left out.
template <typename Visit>
void for_each_selected(const StackTable& table, const RankingQuery& query, Visit visit) {
    for (const Entry& entry : table.entries()) {
        if (const Stack& stack = table.stack(entry.stack); !stack.is_left_out) {
            visit(entry, stack, query.first_level(stack));
        }
    }
}

std::string group_key(Place place, const RankingQuery& query) {
    switch (query.grouping) {
        case Grouping::function:
            return function_key(place, query.by_short_names);
        case Grouping::file:
            return place.file.empty() ? '\0' + place.object : place.file;
        case Grouping::library:
            return place.object;
        case Grouping::cause:
            return line_key(place);
        default:
            // A header's line is one row, whichever objects it was compiled into.
            place.function = query.by_short_names ? short_name(place.function) : place.function;
            place.object = place.file.empty() ? place.object : "";
            return place_key(place);
    }
}

/// For each place, the number of its row.
std::vector<std::size_t> group_places(const StackTable& table, const RankingQuery& query) {
    Numbering<std::string> numbers;
    std::vector<std::size_t> groups;
    for (const Place& place : table.places()) {
        groups.push_back(numbers(group_key(place, query)));
    }
    return groups;
}

class RowBuilder {
public:
    explicit RowBuilder(const RankingQuery& query) : query_(query) {}

    /// A stack counts once in a row, however often recursion brings it there.
    void add(std::size_t number, const Entry& entry, std::size_t level, bool is_flat) {
        drafts_.resize(std::max(drafts_.size(), number + 1));
        Draft& draft = drafts_[number];
        if (draft.last_stack == entry.stack) {
            return;
        }
        const Counters change = entry.counters - entry.before;
        const std::pair weight{is_flat, magnitude(change[query_.metric])};
        if (!draft.last_stack || weight > draft.weight) {
            draft.weight = weight;
            draft.row.stack = entry.stack;
            draft.row.level = level;
        }
        draft.last_stack = entry.stack;
        draft.row.cumulative += change;
        if (is_flat) {
            draft.row.flat += change;
            draft.row.flat_before += entry.before;
        }
    }

    std::vector<Row> sorted_rows() const {
        // Keep a row whose only live blocks have a size of 0.
        const Counter second =
            query_.metric == Counter::live_bytes ? Counter::live_blocks : query_.metric;
        std::vector<Row> rows;
        for (const Draft& draft : drafts_) {
            const Row& row = draft.row;
            if (row.flat[query_.metric] != 0 || row.cumulative[query_.metric] != 0 ||
                row.flat[second] != 0) {
                rows.push_back(row);
            }
        }
        const auto order = [&](const Row& row) {
            const std::uint64_t flat = magnitude(row.flat[query_.metric]);
            const std::uint64_t cumulative = magnitude(row.cumulative[query_.metric]);
            return query_.by_cumulative ? std::pair(cumulative, flat) : std::pair(flat, cumulative);
        };
        std::stable_sort(rows.begin(), rows.end(),
                         [&](const Row& a, const Row& b) { return order(a) > order(b); });
        return rows;
    }

private:
    struct Draft {
        Row row;
        std::optional<StackId> last_stack;
        std::pair<bool, std::uint64_t> weight;
    };

    const RankingQuery& query_;
    std::vector<Draft> drafts_;
};

/// What the text shows of a stack: the library call, the site and the nearest callers.
std::vector<std::size_t> visible_part(const StackTable& table, const Stack& stack,
                                      std::size_t first, std::size_t callers,
                                      const std::vector<std::size_t>& groups) {
    std::vector<std::size_t> visible = shown_callers(table, stack, first, callers).levels;
    visible.insert(visible.begin(), {first == 0 ? 0 : first - 1, first});
    for (std::size_t& level : visible) {
        level = groups[index_of(stack.places[level])];
    }
    return visible;
}

}  // namespace

std::size_t RankingQuery::first_level(const Stack& stack) const {
    if (from_cause || grouping == Grouping::cause) {
        return stack.cause;
    }
    return runtime_frames ? 0 : stack.origin;
}

Grouping grouping_of(const Place& place, const RankingQuery& query) {
    return query.grouping == Grouping::function && place.function.empty() ? Grouping::line
                                                                          : query.grouping;
}

Ranking rank(const StackTable& table, const RankingQuery& query) {
    Ranking ranking;
    for (const Entry& entry : table.entries()) {
        ranking.total += entry.counters - entry.before;
        ranking.total_before += entry.before;
    }
    const std::vector<std::size_t> groups = group_places(table, query);
    Numbering<std::vector<std::size_t>> visible_parts;
    RowBuilder builder(query);
    for_each_selected(table, query, [&](const Entry& entry, const Stack& stack, std::size_t first) {
        ranking.selected += entry.counters - entry.before;
        if (query.grouping == Grouping::stack) {
            builder.add(query.callers ? visible_parts(visible_part(table, stack, first,
                                                                   *query.callers, groups))
                                      : index_of(entry.stack),
                        entry, first, true);
            return;
        }
        const auto is_runtime = [&](std::size_t level) {
            return table.place(stack.places[level]).role == Role::runtime;
        };
        const std::size_t end = query.is_flat() ? first + 1 : stack.places.size();
        for (std::size_t level = first; level < end; ++level) {
            if (query.runtime_frames || !is_runtime(level) || is_runtime(first)) {
                builder.add(groups[index_of(stack.places[level])], entry, level, level == first);
            }
        }
    });
    ranking.rows = builder.sorted_rows();
    return ranking;
}

Neighbours neighbours_of(const StackTable& table, const RankingQuery& query,
                         const std::string& function) {
    std::vector<bool> marks;
    for (const Place& place : table.places()) {
        marks.push_back(names_function(function, place));
    }
    const std::vector<std::size_t> groups = group_places(table, query);
    RowBuilder callers(query);
    RowBuilder callees(query);
    Neighbours neighbours;
    for_each_selected(table, query, [&](const Entry& entry, const Stack& stack, std::size_t first) {
        const auto is_it = [&](std::size_t level) { return marks[index_of(stack.places[level])]; };
        const auto add = [&](RowBuilder& rows, std::size_t level) {
            if (level < stack.places.size() && !is_it(level)) {
                rows.add(groups[index_of(stack.places[level])], entry, level, false);
            }
        };
        bool passes_through = false;
        bool is_own = false;
        for (std::size_t level = 0; level < stack.places.size(); ++level) {
            if (is_it(level)) {
                passes_through = true;
                is_own |= level <= first;
                add(callers, level + 1);
                if (level > first) {
                    add(callees, level - 1);
                }
            }
        }
        neighbours.cumulative += passes_through ? entry.counters - entry.before : Counters{};
        neighbours.flat += is_own ? entry.counters - entry.before : Counters{};
    });
    neighbours.callers = callers.sorted_rows();
    neighbours.callees = callees.sorted_rows();
    return neighbours;
}

}  // namespace heapscope::analysis
