#include "heapscope/report/html/thinning.h"

#include <algorithm>

namespace heapscope::report::html {
namespace {

using analysis::PlotPoint;

/// The states by kind, each with its position as `x`.
std::vector<std::vector<PlotPoint>> states_by_kind(const profile::Profile& profile,
                                                   const std::vector<profile::Series>& series) {
    enum Kind : std::size_t { unrequested, without_stacks, short_series, first_long_series };
    std::vector<std::size_t> kinds;
    kinds.reserve(profile.states.size());
    for (const profile::State& state : profile.states) {
        kinds.push_back(state.has_stacks ? unrequested : without_stacks);
    }
    for (std::size_t i = 0; i < series.size(); ++i) {
        for (const std::size_t state : series[i].states) {
            kinds[state] = i < most_step_axes ? first_long_series + i : short_series;
        }
    }
    std::vector<std::vector<PlotPoint>> groups(first_long_series + most_step_axes);
    for (std::size_t i = 0; i < kinds.size(); ++i) {
        groups[kinds[i]].push_back({static_cast<std::int64_t>(i), profile.states[i].bytes()});
    }
    return groups;
}

}  // namespace

std::vector<PlotPoint> thinned(std::span<const PlotPoint> points, std::size_t most) {
    if (points.size() <= std::max<std::size_t>(most, 2)) {
        return {points.begin(), points.end()};
    }
    const std::span inner = points.subspan(1, points.size() - 2);
    const std::size_t stretches = std::max<std::size_t>(most / 2, 2) - 1;
    std::vector<PlotPoint> kept{points.front()};
    for (std::size_t i = 0; i < stretches; ++i) {
        const auto [lowest, highest] = std::minmax_element(
            inner.data() + i * inner.size() / stretches,
            inner.data() + (i + 1) * inner.size() / stretches,
            [](const PlotPoint& a, const PlotPoint& b) { return a.bytes < b.bytes; });
        kept.push_back(*std::min(lowest, highest));
        if (lowest != highest) {
            kept.push_back(*std::max(lowest, highest));
        }
    }
    kept.push_back(points.back());
    return kept;
}

std::vector<std::size_t> choose_states(const profile::Profile& profile,
                                       const std::vector<profile::Series>& series,
                                       std::size_t most) {
    if (profile.states.empty()) {
        return {};
    }
    std::vector<std::vector<PlotPoint>> groups = states_by_kind(profile, series);
    std::sort(groups.begin(), groups.end(),
              [](const auto& a, const auto& b) { return a.size() < b.size(); });
    std::vector<std::size_t> states{profile.peak};
    for (std::size_t i = 0; i < groups.size(); ++i) {
        const std::size_t room = most + 1 - std::min(most, states.size());
        for (const PlotPoint& point : thinned(groups[i], room / (groups.size() - i))) {
            states.push_back(point.x);
        }
    }
    std::sort(states.begin(), states.end());
    states.erase(std::unique(states.begin(), states.end()), states.end());
    return states;
}

}  // namespace heapscope::report::html
