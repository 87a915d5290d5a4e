#include "heapscope/analysis/growth/shapes.h"

namespace heapscope::growth {
namespace {

/// What the rises above `ceiling` add to the usual size, as a staircase of its own.
std::vector<Rise> jumps_among(Rises rises, double usual, double ceiling) {
    std::vector<Rise> jumps;
    // Not from 0, or the first would be taken for set-up.
    double top = usual;
    for (std::size_t i = 0; i < rises.size(); ++i) {
        // A large rise after a long gap is no jump: snapshots may be unevenly spaced.
        if (rises[i].size > ceiling && (i == 0 || gap_before(rises, i) <= 2 * last_gap(rises))) {
            const double excess = rises[i].size - usual;
            jumps.push_back({rises[i].at, excess, top += excess});
        }
    }
    return jumps;
}

}  // namespace

double mean_rate(Rises rises, std::size_t count, const Curve& curve) {
    constexpr double stray_factor = 20;
    const Rise& start = rises.last(count).front();
    const Rises counted = rises.last(count - 1);
    const double usual = median_size(counted);
    const std::size_t few = std::min<std::size_t>(2, (counted.size() - 1) / 2);
    const bool uniform = counted.size() - count_of_size(counted, usual) <= few;
    const std::vector<Rise> jumps =
        jumps_among(rises, usual, uniform ? usual : stray_factor * usual);
    const Rises counted_jumps(std::ranges::upper_bound(jumps, start.at, {}, &Rise::at),
                              jumps.end());

    const double span = counted.back().at - start.at;
    const double overdue =
        tail(counted, curve) - tail_gaps * span / static_cast<double>(counted.size());
    const double length = span + std::max(0.0, overdue);
    const double without_jumps = (gain(counted) - gain(counted_jumps)) / length;
    // Jumps that have come all through the run are no strays, and have a rate of their own.
    const auto recurring = counted_jumps.empty() ? std::nullopt : staircase_trend(jumps, curve);
    if (recurring && is_growing(recurring->pattern)) {
        return without_jumps + recurring->rate;
    }
    return counted_jumps.size() <= few ? without_jumps : gain(counted) / length;
}

}  // namespace heapscope::growth
