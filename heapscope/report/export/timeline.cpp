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

    std::vector<TimelineRow> rows;
    std::int64_t snapshots = 0;
    std::map<std::string_view, std::int64_t> steps;
    for (std::size_t i = 0; i < profile.states.size(); ++i) {
        const State& state = profile.states[i];
        TimelineRow row{.state = i, .is_peak = i == peak, .is_final = i == last};
        if (state.is_snapshot()) {
            row.snapshot = snapshots++;
        }
        if (state.is_requested()) {
            row.step = steps[profile.text(state.name)]++;
        }
        if (row.snapshot || row.is_peak || row.is_final) {
            rows.push_back(row);
        }
    }
    return rows;
}

std::vector<NamedCell> cells_of(const profile::Profile& profile, const TimelineRow& row) {
    const State& state = profile.states[row.state];
    const bool is_profile = !profile.is_massif();
    const auto flag = [](bool value) { return Cell(std::int64_t{value}); };
    std::vector<NamedCell> cells{{"snapshot", number_cell(row.snapshot)},
                                 {"kind", text_cell(is_profile ? name_of(state.kind) : "")},
                                 {"name", text_cell(profile.text(state.name))},
                                 {"step", number_cell(row.step)}};
    for (const auto& [name, value] : figures_of(profile, state)) {
        cells.push_back({name, number_cell(value)});
    }
    cells.insert(cells.end(), {{"recording", is_profile ? flag(state.recording) : Cell()},
                               {"has_stacks", flag(state.has_stacks)},
                               {"is_peak", flag(row.is_peak)},
                               {"is_final", flag(row.is_final)}});
    return cells;
}

}  // namespace heapscope::report::exports
