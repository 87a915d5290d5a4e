#include "heapscope/analysis/plot.h"

#include <algorithm>
#include <set>

#include "heapscope/profile/limits.h"
#include "heapscope/profile/timeline.h"

namespace heapscope::analysis {
namespace {

using profile::Profile;
using profile::State;

Plot empty_plot(const Profile& profile, Axis axis) {
    Plot plot{axis,
              "",
              profile.process.time_unit,
              subject_of(profile.process, profile.has),
              {{"heap", {}}}};
    if (profile.process.measures_stacks && !profile.only_thread) {
        plot.layers.push_back({"thread stacks", {}});
        plot.subject = profile.process.measures == "none"
                           ? "Thread stacks (the heap was not measured)"
                           : plot.subject + ", and thread stacks";
    }
    return plot;
}

void add_point(Plot& plot, std::int64_t x, const State& state) {
    plot.layers.front().points.push_back({x, state.bytes()});
    if (plot.layers.size() > 1) {
        const std::int64_t stacks = std::clamp<std::int64_t>(
            state.gauges[profile::Gauge::stack_bytes], 0, profile::limits::largest_total);
        plot.layers.back().points.push_back({x, state.bytes() + stacks});
    }
}

std::optional<profile::Series> series_to_plot(const Profile& profile,
                                              const std::optional<std::string>& name) {
    for (profile::Series& candidate : profile::all_series(profile, name)) {
        if (name ? candidate.name == *name : candidate.states.size() >= fewest_steps_to_plot) {
            return std::move(candidate);
        }
    }
    return std::nullopt;
}

}  // namespace

Plot plot_of(const Profile& profile, const std::optional<std::string>& series) {
    const std::optional<profile::Series> steps = series_to_plot(profile, series);
    if (!steps) {
        return plot_by_time(profile);
    }
    Plot plot = empty_plot(profile, Axis::step);
    plot.series = steps->name;
    std::int64_t step = 0;
    for (const std::size_t state : steps->states) {
        add_point(plot, step++, profile.states[state]);
    }
    return plot;
}

Plot plot_by_time(const Profile& profile) {
    Plot plot = empty_plot(profile, Axis::time);
    std::int64_t time = 0;
    for (const State& state : profile.states) {
        time = std::max(time, state.time());
        add_point(plot, time, state);
    }
    if (profile.states.empty()) {
        plot.layers.clear();
    }
    return plot;
}

Plot plot_resident(const Profile& profile, const Plot& heap,
                   const std::optional<std::string>& series) {
    Plot plot{heap.axis, heap.series, heap.time_unit, "Resident size, without the profiler"};
    if (heap.layers.empty()) {
        return plot;
    }
    const std::optional<profile::Series> steps =
        heap.axis == Axis::step ? series_to_plot(profile, series) : std::nullopt;
    const std::vector<PlotPoint>& positions = heap.layers.front().points;
    PlotLayer line{"resident", {}};
    for (std::size_t i = 0; i < positions.size(); ++i) {
        if (const State& state = profile.states[steps ? steps->states[i] : i]; state.has_resident) {
            line.points.push_back({positions[i].x, state.program_resident_bytes()});
        }
    }
    if (line.points.size() >= fewest_steps_to_plot) {
        plot.layers.push_back(std::move(line));
        plot.line_until = positions.back().x;
    }
    return plot;
}

Plot plot_whole_heap(const Profile& profile) {
    PlotLayer recorded{"recorded", {}};
    PlotLayer whole{"unrecorded or inherited", {}};
    std::int64_t wall_us = 0;
    std::int64_t peak = 0;
    for (const State& state : profile.states) {
        wall_us = std::max(wall_us, state.gauges[profile::Gauge::wall_us]);
        // A peak between two states is drawn at the later one.
        if (state.gauges[profile::Gauge::whole_peak_bytes] > peak) {
            peak = state.gauges[profile::Gauge::whole_peak_bytes];
            whole.points.push_back({wall_us, peak});
        }
        recorded.points.push_back({wall_us, state.bytes()});
        whole.points.push_back({wall_us, std::max(state.whole_bytes(), state.bytes())});
    }
    Plot plot{.axis = Axis::wall_us, .subject = subject_of(profile.process, profile.has)};
    if (!profile.states.empty()) {
        plot.layers = {std::move(recorded), std::move(whole)};
    }
    return plot;
}

std::vector<PlotPoint> thinned(std::span<const PlotPoint> points, std::size_t most) {
    if (points.size() <= std::max<std::size_t>(most, 2)) {
        return {points.begin(), points.end()};
    }
    const auto stretches = static_cast<std::int64_t>(std::max<std::size_t>((most + 2) / 3, 2) - 1);
    const std::int64_t length = (points.back().x - points.front().x) / stretches;
    const auto stretch_of = [&](const PlotPoint& point) {
        return (point.x - points.front().x) / (length + (length < INT64_MAX ? 1 : 0));
    };
    std::vector<PlotPoint> kept{points.front()};
    for (auto begin = points.begin() + 1; begin != points.end();) {
        const auto end = std::find_if(begin, points.end(), [&](const PlotPoint& point) {
            return stretch_of(point) != stretch_of(*begin);
        });
        const auto [lowest, highest] =
            std::ranges::minmax_element(begin, end, {}, &PlotPoint::bytes);
        for (const auto point : std::set{lowest, highest, end - 1}) {
            kept.push_back(*point);
        }
        begin = end;
    }
    return kept;
}

std::string subject_of(const profile::Process& process, const profile::Capabilities& has) {
    if (process.measures == "none") {
        return "The heap was not measured";
    }
    if (!has.whole_heap) {
        return "Live heap from after the attach, in requested bytes";
    }
    return process.measures == "pages" ? "Mapped pages" : "Live heap, in requested bytes";
}

}  // namespace heapscope::analysis
