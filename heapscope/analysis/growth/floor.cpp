#include <algorithm>
#include <cmath>
#include <vector>

#include "heapscope/analysis/growth/median.h"
#include "heapscope/analysis/growth/shapes.h"

namespace heapscope::growth {
namespace {

constexpr std::size_t max_windows = 12;
constexpr std::size_t min_windows = 8;
/// The t statistic that the floor's gains must reach. It treats them as the steps of a random walk,
/// which is far stricter than treating the floors as independent. One jump scores 1.
constexpr double min_score = 3.6;
constexpr double strong_score = 8;

/// The lowest point in each of `count` equal windows from `from` to the end.
std::vector<Point> window_floors(const Curve& curve, double from, std::size_t count) {
    const auto points = curve.points;
    const double width = (curve.end + 1 - from) / static_cast<double>(count);
    auto next = std::ranges::upper_bound(points, from, {}, &Point::at);
    std::vector<Point> floors;
    floors.reserve(count);
    for (std::size_t window = 0; window < count; ++window) {
        const double start = std::ceil(from + width * static_cast<double>(window));
        const double stop = std::ceil(from + width * static_cast<double>(window + 1));
        while (next != points.end() && next->at <= start) {
            ++next;
        }
        Point lowest{start, (next - 1)->value};
        for (; next != points.end() && next->at < stop; ++next) {
            if (next->value < lowest.value) {
                lowest = *next;
            }
        }
        floors.push_back(lowest);
    }
    return floors;
}

std::size_t windows_from(const Curve& curve, double from) {
    const double samples =
        static_cast<double>(curve.samples) * (curve.end + 1 - from) / (curve.end + 1);
    return std::min(max_windows, static_cast<std::size_t>(std::lround(samples)));
}

double gain_score(std::span<const Point> floors) {
    const auto gains = static_cast<double>(floors.size() - 1);
    const double mean = (floors.back().value - floors.front().value) / gains;
    double squares = 0;
    for (std::size_t i = 1; i < floors.size(); ++i) {
        const double deviation = floors[i].value - floors[i - 1].value - mean;
        squares += deviation * deviation;
    }
    if (mean <= 0) {
        return 0;
    }
    return squares == 0 ? strong_score : mean / std::sqrt(squares / (gains - 1) / gains);
}

/// Whether both of the last two quarters of the windows gain at a fair share of the mean pace.
bool keeps_rising(std::span<const Point> floors) {
    constexpr double fair_share = 0.4;
    const std::size_t last = floors.size() - 1;
    const std::size_t quarter = floors.size() / 4;
    const double least = fair_share * (floors[last].value - floors[0].value) *
                         static_cast<double>(quarter) / static_cast<double>(last);
    return floors[last].value - floors[last - quarter].value >= least &&
           floors[last - quarter].value - floors[last - 2 * quarter].value >= least;
}

/// A short stretch may be one flank of a slow cycle, unless it climbs well above all before it.
bool breaks_new_ground(const Curve& curve, std::span<const Point> floors) {
    const double level = (floors.front().value + floors.back().value) / 2;
    return std::ranges::none_of(curve.points, [&](const Point& point) {
        return point.at < floors.front().at && point.value > level;
    });
}

/// The median slope between all pairs (Theil and Sen), which a stray window does not move.
double median_slope(std::span<const Point> floors) {
    std::vector<double> slopes;
    for (std::size_t i = 0; i < floors.size(); ++i) {
        for (std::size_t j = i + 1; j < floors.size(); ++j) {
            if (floors[j].at > floors[i].at) {
                slopes.push_back((floors[j].value - floors[i].value) /
                                 (floors[j].at - floors[i].at));
            }
        }
    }
    return slopes.empty() ? 0 : median(std::move(slopes));
}

}  // namespace

std::optional<Trend> floor_trend(const Curve& curve) {
    if (curve.points.size() < min_windows) {
        return std::nullopt;
    }
    for (const double skipped : {0.0, 0.125, 0.5, 0.75}) {
        const double from = std::floor(skipped * (curve.end + 1));
        const std::size_t count = windows_from(curve, from);
        if (count < min_windows) {
            break;
        }
        const std::vector<Point> floors = window_floors(curve, from, count);
        const double score = gain_score(floors);
        const bool short_stretch = skipped >= 0.5;
        if (score >= (short_stretch ? 1.5 : 1) * min_score && keeps_rising(floors) &&
            (skipped <= 0.5 || breaks_new_ground(curve, floors))) {
            return Trend{.pattern = Pattern::rising_floor,
                         .evidence = score >= strong_score ? Evidence::strong : Evidence::weak,
                         .rate = std::max(0.0, median_slope(floors)),
                         .since = from};
        }
    }
    return std::nullopt;
}

double floor_slope(const Curve& curve, double since) {
    return median_slope(
        window_floors(curve, since, std::max<std::size_t>(2, windows_from(curve, since))));
}

}  // namespace heapscope::growth
