#include "heapscope/analysis/growth/teardown.h"

#include <algorithm>

#include "heapscope/analysis/growth/thresholds.h"
#include "heapscope/analysis/growth/trend.h"

namespace heapscope::growth {
namespace {

/// Returns the first step from `earliest` on that begins a fall which gives back half of the
/// curve's gain and is far deeper than any earlier fall.
std::optional<std::size_t> teardown_step_of(const Curve& curve, std::size_t earliest) {
    const std::span<const Point> points = curve.points;
    for (std::size_t i = curve.index_at(static_cast<double>(earliest) - 1) + 1; i < points.size();
         ++i) {
        const double high = points[i - 1].value;
        const double fall = high - std::ranges::min(points.subspan(i), {}, &Point::value).value;
        if (2 * fall >= high - points[0].value && -threshold::stray * curve.change(i) >= fall &&
            fall > threshold::stray * curve.deepest_drawdown(0, points[i - 1].at)) {
            return static_cast<std::size_t>(points[i].at);
        }
    }
    return std::nullopt;
}

TrackList own_tracks(const Series& series) {
    TrackList own;
    for (std::uint32_t track = 0; track < series.tracks.size(); ++track) {
        if (series.tracks[track].kind == Track::Kind::own) {
            own.push_back(track);
        }
    }
    return own;
}

}  // namespace

std::size_t steps_before_teardown(const Series& series, std::size_t most) {
    const std::size_t steps = series.whole_steps();
    const std::size_t earliest = std::max(threshold::samples, steps - std::min(steps, most));
    std::size_t kept = steps;
    const auto look_at = [&](const Changes& changes, bool is_the_heap) {
        if (changes.empty() || changes.back().step < earliest) {
            return;
        }
        for (const Quantity quantity : {&Change::bytes, &Change::blocks}) {
            const Curve curve = Curve::of(changes, quantity, series, steps);
            if (const std::optional<std::size_t> step = teardown_step_of(curve, earliest);
                step && step < kept) {
                // Noise often gives back a lucky rise, but seldom a regular one, or half of the
                // heap.
                const Evidence before = test_curve(Curve::of(changes, quantity, series, *step));
                const bool had_grown =
                    is_convincing(before) || (shows_a_rise(before) && before.test != Test::slope);
                const bool empties =
                    is_the_heap &&
                    2 * curve.points.back().value < curve.value_at(static_cast<double>(*step) - 1);
                kept = had_grown || empties ? *step : kept;
            }
        }
    };
    if (earliest < steps) {
        const TrackList own = own_tracks(series);
        for (const std::uint32_t track : own) {
            look_at(series.tracks[track].changes, false);
        }
        look_at(sum_of_tracks(series, own), true);
    }
    return kept;
}

std::size_t points_before_teardown(std::span<const Point> points, std::string_view time_unit) {
    // Walk backwards and uphill to where the teardown began. Small dips are allowed, since a
    // teardown may allocate too.
    const Point& last = points.back();
    const double share = time_unit == "B" ? threshold::teardown_bytes : threshold::teardown_time;
    std::size_t top = points.size() - 1;
    for (std::size_t begin = top; begin > 0; --begin) {
        const Point& before = points[begin - 1];
        const double high = points[top].value;
        if (before.value < high - threshold::epilogue * (high - last.value) ||
            last.at - before.at > share * (last.at - points[0].at)) {
            break;
        }
        top = before.value > high ? begin - 1 : top;
    }
    return top + 1;
}

std::size_t samples_before_teardown(const Series& series, const Span& span) {
    const std::size_t samples = series.whole_steps();
    if (!span.has_end || samples <= threshold::samples) {
        return steps_before_teardown(series, span.teardown_room);
    }
    const Curve sum =
        Curve::of(sum_of_tracks(series, own_tracks(series)), &Change::bytes, series, samples);
    std::vector<Point> points;
    points.reserve(samples);
    for (const double position : series.positions) {
        points.push_back({position, sum.value_at(position)});
    }
    return std::max(threshold::samples, points_before_teardown(points, span.time_unit));
}

}  // namespace heapscope::growth
