#include "heapscope/analysis/lineup.h"

#include <algorithm>
#include <cmath>

#include "heapscope/profile/limits.h"
#include "heapscope/profile/timeline.h"

namespace heapscope::analysis {
namespace {

using profile::Profile;

/// This gives several points for each column of a graph.
constexpr std::size_t wall_clock_points = 600;

std::int64_t bounded(std::int64_t value) {
    return std::clamp<std::int64_t>(value, 0, profile::limits::largest_total);
}

std::vector<PlotPoint> by_wall_clock_of(const Profile& profile, std::int64_t start) {
    std::vector<PlotPoint> points;
    std::int64_t now = 0;
    for (const profile::State& state : profile.states) {
        now = std::max(now, bounded(state.gauges[profile::Gauge::wall_us]));
        points.push_back({start + now, state.bytes()});
    }
    points = thinned(points, wall_clock_points);
    if (profile.complete || points.empty()) {
        points.push_back({start + now + 1, 0});
    }
    return points;
}

}  // namespace

Curves::Curves(const Profile& profile, const std::optional<std::string>& series) {
    for (const auto& [name, states] : profile::all_series(profile, series)) {
        std::vector<std::int64_t>& bytes = bytes_by_series[name];
        for (const std::size_t state : states) {
            bytes.push_back(profile.states[state].bytes());
        }
    }
    if (const auto start = profile.process.start_unix_us) {
        by_wall_clock = by_wall_clock_of(profile, bounded(*start));
    }
}

void Spread::add(std::int64_t bytes, std::size_t process) {
    if (count == 0 || bytes < least) {
        least = bytes;
        least_process = process;
    }
    if (count == 0 || bytes > most) {
        most = bytes;
        most_process = process;
    }
    sum += static_cast<double>(bytes);
    ++count;
}

std::int64_t Spread::rounded_mean() const {
    return std::llround(mean());
}

std::optional<Outlier> outlier_of(const Spread& spread) {
    if (spread.least == spread.most) {
        return std::nullopt;
    }
    const bool is_high = static_cast<double>(spread.most) - spread.mean() >=
                         spread.mean() - static_cast<double>(spread.least);
    const std::int64_t bytes = is_high ? spread.most : spread.least;
    const double others = spread.sum - static_cast<double>(bytes);
    return Outlier{is_high ? spread.most_process : spread.least_process, bytes,
                   others / static_cast<double>(spread.count - 1)};
}

std::size_t StepSpreads::last_common_step() const {
    const auto is_common = [this](const Spread& step) { return step.count == processes(); };
    return std::partition_point(steps.begin(), steps.end(), is_common) - steps.begin() - 1;
}

void Lineup::add(const Curves& curves, std::size_t process) {
    for (const auto& [name, bytes] : curves.bytes_by_series) {
        StepSpreads& spreads = series_[name];
        spreads.series = name;
        spreads.steps.resize(std::max(spreads.steps.size(), bytes.size()));
        for (std::size_t step = 0; step < bytes.size(); ++step) {
            spreads.steps[step].add(bytes[step], process);
        }
    }
    lacks_wall_clock_ |= curves.by_wall_clock.empty();
    std::int64_t before = 0;
    for (const PlotPoint& point : curves.by_wall_clock) {
        wall_clock_changes_.push_back({point.x, point.bytes - before});
        before = point.bytes;
    }
}

const StepSpreads* Lineup::series(const std::optional<std::string>& name) const {
    const StepSpreads* chosen = nullptr;
    std::size_t most_snapshots = 0;
    for (const auto& [key, spreads] : series_) {
        std::size_t snapshots = 0;
        for (const Spread& step : spreads.steps) {
            snapshots += step.count;
        }
        if ((!name || key == *name) && snapshots > most_snapshots) {
            chosen = &spreads;
            most_snapshots = snapshots;
        }
    }
    return chosen;
}

Plot Lineup::sum_plot() const {
    Plot plot{.axis = Axis::wall_us};
    if (lacks_wall_clock_ || wall_clock_changes_.empty()) {
        return plot;
    }
    std::vector<PlotPoint> points = wall_clock_changes_;
    std::stable_sort(points.begin(), points.end(),
                     [](const PlotPoint& a, const PlotPoint& b) { return a.x < b.x; });
    const std::int64_t start = points.front().x;
    std::int64_t sum = 0;
    for (PlotPoint& point : points) {
        sum = bounded(sum + point.bytes);
        point = {point.x - start, sum};
    }
    plot.layers.push_back({"sum", std::move(points)});
    return plot;
}

Plot plot_of(const StepSpreads& spreads) {
    Plot plot{.axis = Axis::step,
              .series = spreads.series,
              .layers = {{"minimum", {}}, {"mean", {}}, {"maximum", {}}}};
    std::int64_t x = 0;
    for (const Spread& step : spreads.steps) {
        plot.layers[0].points.push_back({x, step.least});
        plot.layers[1].points.push_back({x, step.rounded_mean()});
        plot.layers[2].points.push_back({x++, step.most});
    }
    if (spreads.processes() == 1) {
        plot.layers.resize(1);
        plot.layers[0].label = "live heap";
    }
    return plot;
}

}  // namespace heapscope::analysis
