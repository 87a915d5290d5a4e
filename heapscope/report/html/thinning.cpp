#include "heapscope/report/html/thinning.h"

#include <algorithm>

namespace heapscope::report::html {
namespace {

using analysis::PlotPoint;

struct Group {
    std::vector<std::size_t> states;
    std::vector<PlotPoint> curve;     ///< `x` is the position in `states`
    std::vector<PlotPoint> resident;  ///< the same, of the states that were measured
};

std::vector<Group> states_by_kind(const profile::Profile& profile,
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
    std::vector<Group> groups(first_long_series + most_step_axes);
    for (std::size_t i = 0; i < kinds.size(); ++i) {
        Group& group = groups[kinds[i]];
        group.curve.push_back({std::ssize(group.states), profile.states[i].bytes()});
        if (const profile::State& state = profile.states[i]; state.has_resident) {
            group.resident.push_back({std::ssize(group.states), state.program_resident_bytes()});
        }
        group.states.push_back(i);
    }
    return groups;
}

}  // namespace

std::vector<std::size_t> choose_states(const profile::Profile& profile,
                                       const std::vector<profile::Series>& series,
                                       std::size_t most) {
    if (profile.states.empty()) {
        return {};
    }
    std::vector<Group> groups = states_by_kind(profile, series);
    std::sort(groups.begin(), groups.end(),
              [](const auto& a, const auto& b) { return a.states.size() < b.states.size(); });
    std::vector<std::size_t> states{profile.peak};
    for (std::size_t i = 0; i < groups.size(); ++i) {
        const std::size_t room = most + 1 - std::min(most, states.size());
        const Group& group = groups[i];
        const std::size_t share = room / (groups.size() - i);
        // Few states of a long run have a resident size, and the heap's curve would miss them.
        const std::vector<PlotPoint> resident = group.states.size() > share
                                                    ? thinned(group.resident, share / 4)
                                                    : std::vector<PlotPoint>();
        for (const auto& points :
             {resident, thinned(group.curve, share - std::min(share, resident.size()))}) {
            for (const PlotPoint& point : points) {
                states.push_back(group.states[point.x]);
            }
        }
    }
    std::sort(states.begin(), states.end());
    states.erase(std::unique(states.begin(), states.end()), states.end());
    return states;
}

}  // namespace heapscope::report::html
