#include "heapscope/analysis/growth/curve.h"

#include <algorithm>
#include <cmath>

#include "heapscope/analysis/growth/thresholds.h"

namespace heapscope::growth {

void Curve::add(Point point) {
    if (points.empty() || point.value != points.back().value) {
        points.push_back(point);
    }
}

Curve Curve::of(const Changes& changes, Quantity quantity, const Series& series,
                std::size_t samples) {
    const std::vector<double>& positions = series.positions;
    Curve curve{{}, positions[samples - 1], series.epilogue, samples, series.over_time};
    curve.points.reserve(changes.size() + 1);
    curve.points.emplace_back();
    for (const Change& change : changes) {
        const double value = curve.points.back().value + change.*quantity;
        if (change.step == 0) {
            curve.points[0].value = value;
        } else if (change.step < samples) {
            // A step's position equals its number, which saves a cache miss in `positions`.
            curve.add(series.over_time ? Point{positions[change.step], value,
                                               positions[change.step] - positions[change.step - 1]}
                                       : Point{static_cast<double>(change.step), value});
        }
    }
    return curve;
}

std::size_t Curve::index_at(double position) const {
    const auto later = std::ranges::upper_bound(points, std::max(position, 0.0), {}, &Point::at);
    return static_cast<std::size_t>(later - points.begin()) - 1;
}

double Curve::half_way() const {
    return over_time ? end / 2 : std::floor(end / 2);
}

bool Curve::ever_falls() const {
    return !std::ranges::is_sorted(points, {}, &Point::value);
}

double Curve::rate_from(double from) const {
    // Measure a staircase from one large rise to another, so that the result does not depend on
    // where in a stair the interval begins and ends.
    std::size_t first = 0;
    std::size_t last = 0;
    if (!ever_falls()) {
        double largest = 0;
        for (std::size_t i = index_at(from) + 1; i < points.size(); ++i) {
            largest = std::max(largest, change(i));
        }
        for (std::size_t i = 1; i < points.size(); ++i) {
            last = threshold::stray * change(i) >= largest ? i : last;
            first = first == 0 || points[i].at <= from ? last : first;
        }
    }
    const double length = points[last].at - points[first].at;
    return 2 * length >= end - from && from - points[first].at <= end - from
               ? (points[last].value - points[first].value) / length
               : (points.back().value - value_at(from)) / (end - from);
}

double Curve::range(double from) const {
    const auto [low, high] =
        std::ranges::minmax(std::span(points).subspan(index_at(from)), {}, &Point::value);
    return high.value - low.value;
}

std::vector<Drawdown> Curve::drawdowns(double from, double to) const {
    std::vector<Drawdown> found;
    const std::size_t first = index_at(from);
    double high = points[first].value;
    bool is_down = false;
    for (std::size_t i = first + 1; i < points.size() && points[i].at <= to; ++i) {
        high = std::max(high, points[i].value);
        if (points[i].value < high) {
            Drawdown& last = is_down ? found.back() : found.emplace_back(Drawdown{points[i].at});
            last.depth = std::max(last.depth, high - points[i].value);
        }
        is_down = points[i].value < high;
    }
    return found;
}

double Curve::deepest_drawdown(double from, double to) const {
    double high = value_at(from);
    double deepest = 0;
    for (std::size_t i = index_at(from); i < points.size() && points[i].at <= to; ++i) {
        high = std::max(high, points[i].value);
        deepest = std::max(deepest, high - points[i].value);
    }
    return deepest;
}

Curve Curve::floor(double width) const {
    Curve lowest = blank();
    std::size_t next = 0;
    // Each interval's point lies at its end, except the first, which must lie at 0.
    for (auto left = static_cast<int>(std::max(0.0, end / width - 1e-9)); left >= 0; --left) {
        const double until = end - left * width;
        const double first_sample = until - width + (over_time ? 0 : 1);
        const bool is_carried_in =
            next > 0 && (next == points.size() || points[next].at > first_sample);
        double value = is_carried_in ? points[next - 1].value : points[next].value;
        for (; next < points.size() && points[next].at <= until; ++next) {
            value = std::min(value, points[next].value);
        }
        lowest.add({lowest.points.empty() ? 0 : until, value, width});
    }
    return lowest;
}

Curve Curve::envelope() const {
    std::vector<Point> capped = points;
    for (std::size_t i = changes(); i > 0; --i) {
        capped[i - 1].value = std::min(capped[i - 1].value, capped[i].value);
    }
    Curve lowest = blank();
    for (const Point& point : capped) {
        lowest.add(point);
    }
    return lowest;
}

Curve Curve::without_change(std::size_t point) const {
    // If the curve changes in every step, keep the usual change and remove only the excess.
    const std::size_t neighbour = point > 1 ? point - 1 : std::min<std::size_t>(2, changes());
    const bool is_dense = !over_time && changes() + 2 >= samples;
    const double excess = change(point) - (is_dense ? change(neighbour) : 0);
    Curve rest = blank();
    for (std::size_t i = 0; i < points.size(); ++i) {
        rest.add({points[i].at, points[i].value - (i >= point ? excess : 0), points[i].slack});
    }
    return rest;
}

Curve Curve::mirrored() const {
    Curve image = *this;
    for (Point& point : image.points) {
        point.value = -point.value;
    }
    return image;
}

}  // namespace heapscope::growth
