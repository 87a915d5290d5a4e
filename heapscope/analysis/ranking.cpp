#include "heapscope/analysis/ranking.h"

#include <algorithm>

#include "heapscope/analysis/callers.h"
#include "heapscope/analysis/names.h"
#include "heapscope/analysis/runtime_code.h"
#include "heapscope/base/glob.h"
#include "heapscope/base/text.h"

namespace heapscope::analysis {
namespace {

using profile::Counter;
using profile::Counters;
using profile::index_of;
using Entry = StackTable::Entry;

std::uint64_t magnitude(std::int64_t value) {
    return value < 0 ? 0 - static_cast<std::uint64_t>(value) : value;
}

bool names_place(const std::string& pattern, const Place& place) {
    const auto names_path = [&](std::string_view path) {
        return !path.empty() &&
               (glob_matches(pattern, path) || glob_matches(pattern, base_name(path)));
    };
    return function_matches(pattern, place.function) || names_path(place.file) ||
           names_path(place.object);
}

template <typename Test>
std::vector<bool> mark_places(const StackTable& table, Test test) {
    std::vector<bool> marks;
    for (const Place& place : table.places()) {
        marks.push_back(test(place));
    }
    return marks;
}

std::vector<bool> mark_matches(const StackTable& table, const std::vector<std::string>& patterns) {
    return mark_places(table, [&](const Place& place) {
        return std::any_of(patterns.begin(), patterns.end(),
                           [&](const std::string& pattern) { return names_place(pattern, place); });
    });
}

/// Calls `visit(position, entry, first_level)` for the entries that the query selects.
template <typename Visit>
void for_each_selected(const StackTable& table, const RankingQuery& query, Visit visit) {
    const std::vector<bool> focused = mark_matches(table, query.focus);
    const std::vector<bool> ignored = mark_matches(table, query.ignore);
    for (std::size_t i = 0; i < table.entries().size(); ++i) {
        const Entry& entry = table.entries()[i];
        const auto has = [&](const std::vector<bool>& marks) {
            return std::any_of(entry.places.begin(), entry.places.end(),
                               [&](PlaceId id) { return marks[index_of(id)]; });
        };
        if ((query.focus.empty() || has(focused)) && !has(ignored)) {
            visit(i, entry, query.runtime_frames ? 0 : entry.origin);
        }
    }
}

std::string group_key(const Place& place, const RankingQuery& query) {
    const std::string name = query.by_short_names ? short_name(place.function) : place.function;
    std::string home = place.file.empty() ? '\0' + place.object : place.file;
    switch (grouping_of(place, query)) {
        case Grouping::function:
            // Static functions, and inlined ones that Valgrind names without their class, clash.
            return place.function.find_first_of(":(") == std::string::npos || name == "operator()"
                       ? name + '\0' + std::string(base_name(home))
                       : name;
        case Grouping::file:
            return home;
        case Grouping::library:
            return place.object;
        default:
            return name + '\0' + home + '\0' +
                   std::to_string(name.empty() ? place.address : place.line);
    }
}

/// For each place, the number of its row.
std::vector<std::size_t> group_places(const StackTable& table, const RankingQuery& query) {
    std::unordered_map<std::string, std::size_t> numbers;
    std::vector<std::size_t> groups;
    for (const Place& place : table.places()) {
        std::string key = group_key(place, query);
        if (const Grouping by = grouping_of(place, query);
            by == Grouping::line || by == Grouping::stack) {
            key += table.is_gone(static_cast<PlaceId>(groups.size())) ? " gone" : "";
        }
        groups.push_back(numbers.try_emplace(key, numbers.size()).first->second);
    }
    return groups;
}

class RowBuilder {
public:
    RowBuilder(const StackTable& table, const RankingQuery& query) : table_(table), query_(query) {}

    /// A stack counts once in a row, however often recursion brings it there.
    void add(std::size_t number, std::size_t position, std::size_t level, bool is_flat) {
        drafts_.resize(std::max(drafts_.size(), number + 1));
        Draft& draft = drafts_[number];
        if (draft.last_entry == position) {
            return;
        }
        const Entry& entry = table_.entries()[position];
        const Counters change = entry.counters - entry.before;
        const std::pair weight{is_flat, magnitude(change[query_.metric])};
        if (!draft.last_entry || weight > draft.weight) {
            draft.weight = weight;
            draft.row.entry = position;
            draft.row.level = level;
        }
        draft.last_entry = position;
        draft.row.cumulative += change;
        if (is_flat) {
            draft.row.flat += change;
            draft.row.flat_before += entry.before;
        }
    }

    std::vector<Row> sorted_rows() const {
        // Blocks of no bytes are still there.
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
        std::optional<std::size_t> last_entry;
        std::pair<bool, std::uint64_t> weight;
    };

    const StackTable& table_;
    const RankingQuery& query_;
    std::vector<Draft> drafts_;
};

/// What the text shows of a stack: the library call, the site and the nearest callers.
std::string visible_part(const StackTable& table, const Entry& entry, std::size_t first,
                         std::size_t callers, const std::vector<std::size_t>& groups,
                         const std::vector<bool>& is_runtime) {
    std::vector<std::size_t> visible = telling_callers(
        first, entry.places.size(),
        [&](std::size_t i) -> const Place& { return table.place(entry.places[i]); },
        [&](std::size_t i) { return is_runtime[index_of(entry.places[i])]; });
    visible.resize(std::min(visible.size(), callers));
    visible.insert(visible.begin(), {first == 0 ? 0 : first - 1, first});
    for (std::size_t& level : visible) {
        level = groups[index_of(entry.places[level])];
    }
    return key_of(visible);
}

}  // namespace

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
    const std::vector<bool> is_runtime = mark_places(
        table, [&](const Place& place) { return !query.runtime_frames && is_runtime_code(place); });
    std::unordered_map<std::string, std::size_t> stack_numbers;
    RowBuilder builder(table, query);
    for_each_selected(
        table, query, [&](std::size_t position, const Entry& entry, std::size_t first) {
            ranking.selected += entry.counters - entry.before;
            if (query.grouping != Grouping::stack) {
                for (std::size_t level = first; level < entry.places.size(); ++level) {
                    const std::size_t place = index_of(entry.places[level]);
                    if (!is_runtime[place] || is_runtime[index_of(entry.places[first])]) {
                        builder.add(groups[place], position, level, level == first);
                    }
                }
            } else if (query.callers) {
                const std::string key =
                    visible_part(table, entry, first, *query.callers, groups, is_runtime);
                builder.add(stack_numbers.try_emplace(key, stack_numbers.size()).first->second,
                            position, first, true);
            } else {
                builder.add(position, position, first, true);
            }
        });
    ranking.rows = builder.sorted_rows();
    return ranking;
}

Neighbours neighbours_of(const StackTable& table, const RankingQuery& query,
                         const std::string& function) {
    const std::vector<bool> marks = mark_places(
        table, [&](const Place& place) { return function_matches(function, place.function); });
    const std::vector<std::size_t> groups = group_places(table, query);
    RowBuilder callers(table, query);
    RowBuilder callees(table, query);
    Neighbours neighbours;
    for_each_selected(
        table, query, [&](std::size_t position, const Entry& entry, std::size_t first) {
            const auto is_it = [&](std::size_t level) {
                return marks[index_of(entry.places[level])];
            };
            const auto add = [&](RowBuilder& rows, std::size_t level) {
                if (level < entry.places.size() && !is_it(level)) {
                    rows.add(groups[index_of(entry.places[level])], position, level, false);
                }
            };
            bool passes_through = false;
            bool is_own = false;
            for (std::size_t level = 0; level < entry.places.size(); ++level) {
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

bool matches_anywhere(const StackTable& table, const std::string& pattern) {
    return std::any_of(table.places().begin(), table.places().end(),
                       [&](const Place& place) { return names_place(pattern, place); });
}

}  // namespace heapscope::analysis
