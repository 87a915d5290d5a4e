#include "heapscope/analysis/growth/teardown.h"

#include <algorithm>

#include "heapscope/analysis/growth/curve.h"
#include "heapscope/analysis/growth/thresholds.h"

namespace heapscope::growth {
namespace {

/// The step from `earliest` on at which the curve begins such a fall, or else its number of
/// samples.
std::size_t clean_up_of(const Curve& curve, std::size_t earliest) {
    const std::span<const Point> points = curve.points;
    for (std::size_t i = curve.index_at(static_cast<double>(earliest) - 1) + 1; i < points.size();
         ++i) {
        const double high = points[i - 1].value;
        const double gain = high - points[0].value;
        const double fall = high - std::ranges::min(points.subspan(i), {}, &Point::value).value;
        // One rise and one fall are a buffer that came and went.
        if (i > 2 && gain > 0 && 2 * fall >= gain && -threshold::stray * curve.change(i) >= fall &&
            fall > threshold::stray * curve.deepest_drawdown(0, points[i - 1].at)) {
            return static_cast<std::size_t>(points[i].at);
        }
    }
    return curve.samples;
}

}  // namespace

std::size_t steps_before_teardown(const Series& series, std::size_t most) {
    const std::size_t steps = series.whole_steps();
    const std::size_t earliest = std::max(threshold::samples, steps - std::min(steps, most));
    std::size_t kept = steps;
    const auto look_at = [&](const Changes& changes) {
        if (!changes.empty() && changes.back().step >= earliest) {
            for (const Quantity quantity : {&Change::bytes, &Change::blocks}) {
                kept = std::min(kept,
                                clean_up_of(Curve::of(changes, quantity, series, steps), earliest));
            }
        }
    };
    if (earliest < steps) {
        TrackList own;
        for (std::uint32_t track = 0; track < series.tracks.size(); ++track) {
            if (series.tracks[track].kind == Track::Kind::own) {
                look_at(series.tracks[track].changes);
                own.push_back(track);
            }
        }
        look_at(sum_of_tracks(series, own));
    }
    return kept;
}

}  // namespace heapscope::growth
