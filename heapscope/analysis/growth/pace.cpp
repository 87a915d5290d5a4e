#include <algorithm>
#include <cmath>
#include <numbers>

#include "heapscope/analysis/growth/evidence.h"
#include "heapscope/analysis/growth/thresholds.h"

namespace heapscope::growth {
namespace {

/// Returns how long a curve lies above its lower envelope, which a growing buffer never does. It
/// excuses a snapshot that catches the buffer while both its old and its new block are live.
double time_above(const Curve& curve, const Curve& stairs) {
    double time = 0;
    for (std::size_t i = 0; i < curve.changes(); ++i) {
        const Point& point = curve.points[i];
        const std::size_t stair = stairs.index_at(point.at);
        const double excess = point.value - stairs.points[stair].value;
        const bool is_moving = stair > 0 && excess == stairs.points[stair - 1].value;
        if (excess > 0 && !is_moving) {
            time += curve.points[i + 1].at - curve.points[i].at;
        }
    }
    return time;
}

bool is_staircase(const Curve& curve, const Curve& stairs) {
    return time_above(curve, stairs) <= threshold::epilogue * curve.end;
}

/// The room that a rise added, and how long it lasted.
struct Stair {
    double room = 0;
    double duration = 0;
    double rounding = 0;  ///< the share of the duration by which the samples may be off

    double pace() const { return room / duration; }
};

Stair stair_at(const Curve& stairs, std::size_t i) {
    const Point& from = stairs.points[i];
    const Point& to = stairs.points[i + 1];
    // If the buffer existed before recording began, only a part of its first recorded size is new
    // room.
    const bool is_replacement = stairs.points[i - 1].value == 0 && i + 2 < stairs.points.size() &&
                                stairs.change(i + 2) >= threshold::geometric * stairs.change(i + 1);
    return {is_replacement ? stairs.change(i + 1) * from.value / to.value : stairs.change(i),
            to.at - from.at, std::max(from.slack, to.slack) / (to.at - from.at)};
}

}  // namespace

bool multiplies(const Curve& curve) {
    const Curve stairs = curve.envelope();
    const std::size_t last = stairs.changes();
    const auto is_multiplied = [&](std::size_t i) {
        return stairs.points[i].value >= threshold::geometric * stairs.points[i - 1].value;
    };
    return last >= 3 && is_multiplied(last) && is_multiplied(last - 1) && is_multiplied(last - 2) &&
           is_staircase(curve, stairs);
}

Evidence test_pace(const Curve& curve) {
    const Curve stairs = curve.envelope();
    const std::size_t last = stairs.changes();
    if (static_cast<double>(last) < threshold::rises || !is_staircase(curve, stairs)) {
        return {};
    }
    const Stair latest = stair_at(stairs, last - 1);
    Stair sum = latest;
    Stair later = latest;
    double surprise = 2 * std::numbers::ln2;
    bool is_exact = true;
    std::size_t first = last - 1;
    for (; first > 1; --first) {
        const Stair stair = stair_at(stairs, first - 1);
        const double rounding = std::min(stair.rounding + later.rounding, 1.0) / 2;
        const double error = std::abs(std::log(stair.pace() / sum.pace()));
        // If the curve rises in every sample, the timing means nothing. The slope test covers that.
        const bool is_dense =
            later.rounding > 0.5 && later.room < threshold::geometric * stair.room;
        if (is_dense || error > threshold::pace + rounding) {
            break;
        }
        // The logarithm of a ratio of random durations lies within x of 0 with a chance below x.
        surprise += std::numbers::ln2 - std::log(std::max(error, rounding));
        is_exact = is_exact && error <= 2 * rounding;
        sum = {sum.room + stair.room, sum.duration + stair.duration};
        later = stair;
    }
    const Point& newest = stairs.points[last];
    const double room_lasts = stairs.change(last) / sum.pace();
    const double tail = curve.end - newest.at - curve.epilogue;
    if (first == last - 1 || tail > room_lasts * std::exp(is_exact ? 0 : threshold::pace)) {
        return {};
    }
    const bool is_geometric =
        stairs.change(last) >= threshold::geometric * stairs.change(first + 1) &&
        stairs.change(last) >= threshold::least_growth * newest.value &&
        stairs.change(last) <= threshold::most_growth * newest.value;
    // Equal rises at equal intervals are left to the repetition test, except over time, where the
    // samples are too uneven for that test.
    if (!is_geometric && (!curve.over_time || stairs.points[first].at > curve.half_way() ||
                          newest.at <= curve.half_way())) {
        return {};
    }
    return {.test = Test::pace,
            .surprise = surprise,
            .is_flawless = is_exact && is_geometric && first == 1 && time_above(curve, stairs) == 0,
            .is_provisional = newest.at <= curve.half_way(),
            .is_geometric = is_geometric,
            .rate = (is_geometric ? latest : sum).pace(),
            .since = stairs.points[first].at,
            .due = newest.at + room_lasts};
}

}  // namespace heapscope::growth
