#include "heapscope/report/export/timeline.h"

#include <algorithm>

#include "heapscope/profile/timeline.h"
#include "heapscope/report/figures.h"

namespace heapscope::report::exports {
namespace {

using profile::State;
using profile::StateKind;

std::string_view name_of(StateKind kind) {
    switch (kind) {
        case StateKind::automatic:
            return "automatic";
        case StateKind::requested:
            return "requested";
        case StateKind::timed:
            return "timed";
        default:
            return "checkpoint";
    }
}

}  // namespace

std::vector<TimelineRow> timeline_of(const profile::Profile& profile) {
    const bool can_select = std::any_of(profile.states.begin(), profile.states.end(),
                                        [](const State& state) { return state.has_stacks; });
    const std::size_t peak = can_select ? profile::select_state(profile, "peak") : profile.peak;
    const std::size_t last = can_select ? profile::select_state(profile, "final") : SIZE_MAX;

    std::vector<TimelineRow> rows(profile.states.size());
    for (std::size_t i = 0; i < rows.size(); ++i) {
        rows[i] = {.state = i, .is_peak = i == peak, .is_final = i == last};
    }
    for (std::size_t i = 0; i < profile.snapshots.size(); ++i) {
        rows[profile.snapshots[i]].snapshot = i;
    }
    for (const profile::Series& series : profile::all_series(profile)) {
        for (std::size_t step = 0; step < series.states.size(); ++step) {
            rows[series.states[step]].step = step;
            rows[series.states[step]].series = series.name;
        }
    }
    std::erase_if(rows,
                  [](const auto& row) { return !row.snapshot && !row.is_peak && !row.is_final; });
    return rows;
}

std::vector<NamedCell> cells_of(const profile::Profile& profile, const TimelineRow& row) {
    const State& state = profile.states[row.state];
    const auto flag = [](bool value) { return Cell(std::int64_t{value}); };
    std::vector<NamedCell> cells{{"snapshot", number_cell(row.snapshot)},
                                 {"kind", text_cell(profile.has.steps ? name_of(state.kind) : "")},
                                 {"name", text_cell(profile.text(state.name))},
                                 {"step", number_cell(row.step)}};
    for (const auto& [name, value] : figures_of(profile, state)) {
        cells.push_back({name, number_cell(value)});
    }
    cells.insert(cells.end(), {{"recording", profile.has.steps ? flag(state.recording) : Cell()},
                               {"has_stacks", flag(state.has_stacks)},
                               {"is_peak", flag(row.is_peak)},
                               {"is_final", flag(row.is_final)}});
    return cells;
}

void add_cells_outside_heap(std::vector<NamedCell>& cells, const profile::Profile& profile,
                            const TimelineRow& row) {
    for (const auto& [name, value] : figures_outside_heap(profile, profile.states[row.state])) {
        cells.push_back({name, number_cell(value)});
    }
}

}  // namespace heapscope::report::exports
