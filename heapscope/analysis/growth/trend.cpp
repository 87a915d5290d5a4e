#include "heapscope/analysis/growth/trend.h"

#include <array>
#include <cmath>
#include <vector>

#include "heapscope/analysis/growth/falls.h"

namespace heapscope::growth {
namespace {

bool is_power_of_two(double ratio) {
    int exponent = 0;
    return std::frexp(ratio, &exponent) == 0.5;
}

/// A doubling buffer in a few snapshots over time, which skip sizes. Peak snapshots catch it just
/// as it is copied, at one and a half times its new size.
std::optional<Trend> glimpsed_doubling_trend(const Curve& curve) {
    constexpr double least_factor = 8;
    const auto size_of = [](double value, double other_size) {
        return is_power_of_two(value / other_size / 3) ? value / 1.5 : value;
    };
    const double first = curve.points[curve.points[0].value == 0 ? 1 : 0].value;
    const double last = size_of(curve.points.back().value, first);
    std::vector<Point> sizes;
    for (Point point : curve.points) {
        point.value = size_of(point.value, last);
        if (point.value == (sizes.empty() ? 0 : sizes.back().value)) {
            continue;
        }
        if (!is_power_of_two(point.value / last) ||
            (!sizes.empty() && point.value < sizes.back().value)) {
            return std::nullopt;
        }
        sizes.push_back(point);
    }
    if (sizes.size() < 3 || sizes.back().at <= curve.half_way() ||
        last < least_factor * sizes[0].value) {
        return std::nullopt;
    }
    // A buffer doubles when half of the new size is in use.
    return Trend{.pattern = Pattern::doubling,
                 .rate = (last - sizes[0].value) / 2 / (sizes.back().at - sizes[0].at),
                 .since = sizes[1].at};
}

Pattern steady_pattern(const Curve& curve, const Falls& falls) {
    const std::size_t rises = curve.points.size() - 1 - falls.count;
    const bool settled = curve.points.back().at <= curve.half_way();
    if (rises == 0) {
        return Pattern::falling;
    }
    if (falls.count == 0) {
        return rises <= 2 && !settled ? Pattern::jump : Pattern::warm_up;
    }
    if (settled) {
        return Pattern::warm_up;
    }
    if (rises == 1) {
        return Pattern::jump;
    }
    return rises >= 3 * falls.count ? Pattern::sawtooth : Pattern::noise;
}

}  // namespace

Trend classify(const Curve& curve) {
    if (curve.points.size() < 2) {
        return {};
    }
    if (const auto trend = cycle_trend(curve)) {
        return *trend;
    }
    const Falls falls = find_falls(curve.points);
    auto trend = falls.count == 0 ? staircase_trend(floor_rises(curve.points, 0), curve)
                                  : trend_despite_falls(curve, falls);
    if (!trend && curve.over_time() && curve.points.back().value > 0) {
        trend = glimpsed_doubling_trend(curve);
    }
    return trend.value_or(Trend{.pattern = steady_pattern(curve, falls)});
}

std::string_view pattern_name(Pattern pattern) {
    static constexpr std::array<std::string_view, 15> names{
        "linear",       "periodic",  "doubling", "irregular",   "late",
        "rising-floor", "undecided", "transfer", "replacement", "warm-up",
        "jump",         "sawtooth",  "noise",    "falling",     "level"};
    static_assert(names.size() == static_cast<std::size_t>(Pattern::level) + 1);
    return names[static_cast<std::size_t>(pattern)];
}

}  // namespace heapscope::growth
