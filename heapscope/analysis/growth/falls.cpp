#include "heapscope/analysis/growth/falls.h"

#include <algorithm>
#include <cmath>

namespace heapscope::growth {
namespace {

/// The climb since the last fall, if it is too long to be one more tooth of a saw.
std::optional<Trend> final_climb_trend(const Curve& curve, const Falls& falls) {
    constexpr std::size_t long_climb = 12;
    const Points climb = curve.points.subspan(falls.last);
    const std::size_t rises = climb.size() - 1;
    const bool most_of_the_run = 2 * climb.front().at < curve.end;
    const bool unmatched = most_of_the_run ? rises > 2 * falls.longest_climb
                                           : rises >= long_climb && rises > 3 * falls.longest_climb;
    if (!unmatched) {
        return std::nullopt;
    }
    auto trend = staircase_trend(floor_rises(climb, 0), curve);
    // After a fall, only a rhythm or a long climb is unlike noise.
    if (trend && is_growing(trend->pattern) &&
        (trend->evidence == Evidence::exact || rises >= long_climb)) {
        trend->chance = std::max(trend->chance, std::pow(3.0, -static_cast<double>(curve.samples)));
        return trend;
    }
    return std::nullopt;
}

/// Whether the curve rests on its running floor but for lone spikes, such as a snapshot taken
/// while a vector holds both its old and its new buffer.
bool only_spikes(const Curve& curve) {
    constexpr double most_of_the_run = 0.25;
    const Points points = curve.points;
    double floor = points.back().value;
    double above = 0;
    for (std::size_t i = points.size() - 1; i-- > 0;) {
        if (points[i].value <= floor) {
            floor = points[i].value;
        } else if (points[i + 1].value > floor) {
            return false;
        } else {
            above += points[i + 1].at - points[i].at;
        }
    }
    return above <= most_of_the_run * curve.end;
}

std::optional<Trend> spiked_staircase_trend(const Curve& curve, const Falls& falls) {
    // Among few samples, noise has lone highs too.
    constexpr std::size_t least_samples = 8;
    if (curve.samples < least_samples || !only_spikes(curve)) {
        return std::nullopt;
    }
    const std::vector<Rise> rises = floor_rises(curve.points, 0);
    auto trend = staircase_trend(rises, curve);
    if (!trend || !is_growing(trend->pattern)) {
        return std::nullopt;
    }
    // A few rises among as many spikes, or only at the end, are what noise does to its floor.
    constexpr std::size_t many_rises = 6;
    const bool shown = trend->evidence == Evidence::weak
                           ? rises.size() > std::max(many_rises, 2 * falls.count)
                           : trend->pattern != Pattern::late || rises.size() >= many_rises;
    return shown ? trend : std::nullopt;
}

/// Rises that each dwarf the deepest fall.
std::optional<Trend> noisy_staircase_trend(const Curve& curve, const Falls& falls) {
    // Few falls understate the noise.
    const double margin = (falls.count < 4 ? 4 : 2) * falls.deepest;
    const std::vector<Rise> rises = floor_rises(curve.points, margin);
    auto trend = staircase_trend(rises, curve);
    if (!trend || !is_growing(trend->pattern)) {
        return std::nullopt;
    }
    // The floor ends at the last sample, whose noise can top up what a warm-up left over.
    if (rises[rises.size() - 2].at <= curve.half_way() && rises.back().size <= 2 * margin) {
        return std::nullopt;
    }
    if (trend->pattern != Pattern::doubling && trend->pattern != Pattern::late) {
        trend->pattern = Pattern::rising_floor;
    }
    return trend;
}

/// The rises of a curve whose one fall is at `fall`. In a rhythm, the fall has hidden one more.
std::vector<Rise> rises_around_fall(Points points, std::size_t fall) {
    std::vector<Rise> rises;
    double top = points[0].value;
    for (std::size_t i = 1; i < points.size(); ++i) {
        if (i != fall) {
            const double size = points[i].value - points[i - 1].value;
            rises.push_back({points[i].at, size, top += size});
        } else if (rises.size() >= 2 &&
                   count_of_size(Rises(rises).last(2), rises.back().size) == 2 &&
                   points[i].at - points[i - 1].at == last_gap(rises)) {
            rises.push_back({points[i].at, rises.back().size, top += rises.back().size});
        }
    }
    return rises;
}

/// A long climb with a single fall, which is too few for a cycle. Its rate is that of the climb.
std::optional<Trend> broken_climb_trend(const Curve& curve, const Falls& falls) {
    constexpr std::size_t least_rises = 8;
    if (falls.count != 1 || curve.points.size() < least_rises + 2) {
        return std::nullopt;
    }
    auto trend = staircase_trend(rises_around_fall(curve.points, falls.last), curve);
    if (!trend || !is_growing(trend->pattern)) {
        return std::nullopt;
    }
    const double high = curve.points[falls.last - 1].value;
    const double shortfall = high - curve.points.back().value;
    trend->evidence = std::min(trend->evidence, Evidence::strong);
    if (falls.deepest >= 0.75 * (high - curve.points[0].value)) {
        trend->pattern = Pattern::sawtooth;
    } else if (shortfall >= 0) {
        // It may be a cache that evicts at that height.
        trend->pattern = Pattern::undecided;
        trend->decided_at += shortfall / trend->rate;
    } else {
        trend->pattern = Pattern::rising_floor;
    }
    return trend;
}

/// Mostly rises, that go on through the second half and dwarf the falls: too few to be sure of.
std::optional<Trend> rough_climb_trend(const Curve& curve, const Falls& falls) {
    constexpr std::size_t least_rises = 10;
    const Points points = curve.points;
    const std::size_t rises = points.size() - 1 - falls.count;
    const double half_way =
        (std::ranges::upper_bound(points, curve.half_way(), {}, &Point::at) - 1)->value;
    const double early_gain = half_way - points[0].value;
    const double late_gain = points.back().value - half_way;
    if (rises < std::max(least_rises, 2 * falls.count) || late_gain <= falls.deepest ||
        early_gain <= falls.deepest || 3 * late_gain < early_gain) {
        return std::nullopt;
    }
    return Trend{.pattern = Pattern::undecided,
                 .rate = late_gain / (curve.end - curve.half_way()),
                 .since = points[1].at,
                 .decided_at = 1.5 * curve.end};
}

}  // namespace

Falls find_falls(Points points) {
    Falls falls;
    double high = points[0].value;
    for (std::size_t i = 1; i < points.size(); ++i) {
        high = std::max(high, points[i].value);
        if (points[i].value < points[i - 1].value) {
            ++falls.count;
            falls.deepest = std::max(falls.deepest, high - points[i].value);
            falls.longest_climb = std::max(falls.longest_climb, i - 1 - falls.last);
            falls.last = i;
        }
    }
    return falls;
}

std::vector<Rise> floor_rises(Points points, double margin) {
    std::vector<Rise> floor(points.size());
    double lowest = points.back().value;
    for (std::size_t i = points.size(); i-- > 0;) {
        lowest = std::min(lowest, points[i].value);
        floor[i] = {.at = points[i].at, .top = lowest};
    }
    std::size_t kept = 0;
    for (const Rise& step : floor) {
        if (step.top - lowest > margin) {
            const Rise rise{step.at, step.top - lowest, step.top};
            lowest = step.top;
            floor[kept++] = rise;
        }
    }
    floor.resize(kept);
    return floor;
}

std::optional<Trend> trend_despite_falls(const Curve& curve, const Falls& falls) {
    if (const auto trend = final_climb_trend(curve, falls)) {
        return trend;
    }
    if (const auto trend = spiked_staircase_trend(curve, falls)) {
        return trend;
    }
    const auto broken = broken_climb_trend(curve, falls);
    if (broken && broken->pattern == Pattern::sawtooth) {
        return broken;
    }
    auto trend = floor_trend(curve);
    trend = trend ? trend : noisy_staircase_trend(curve, falls);
    if (trend && broken) {
        trend->rate = broken->rate;
    }
    trend = trend ? trend : broken;
    return trend ? trend : rough_climb_trend(curve, falls);
}

}  // namespace heapscope::growth
