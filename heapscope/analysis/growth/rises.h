// The steps of a staircase, and measures of them.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "heapscope/analysis/growth/median.h"
#include "heapscope/analysis/growth/trend.h"

namespace heapscope::growth {

struct Rise {
    double at = 0;
    double size = 0;
    double top = 0;  ///< the value after it
};

using Rises = std::span<const Rise>;

/// A level tail this many times the longest gap means that the rises have stopped.
inline constexpr double tail_gaps = 2.5;

inline double gap_before(Rises rises, std::size_t index) {
    return rises[index].at - rises[index - 1].at;
}

inline double last_gap(Rises rises) {
    return gap_before(rises, rises.size() - 1);
}

inline double tail(Rises rises, const Curve& curve) {
    return std::max(0.0, curve.end - curve.grace - rises.back().at);
}

inline double gain(Rises rises) {
    return rises.empty() ? 0 : rises.back().top - rises.front().top + rises.front().size;
}

inline double median_size(Rises rises) {
    std::vector<double> sizes(rises.size());
    std::ranges::transform(rises, sizes.begin(), &Rise::size);
    return median(std::move(sizes));
}

inline std::size_t count_of_size(Rises rises, double size) {
    return static_cast<std::size_t>(std::ranges::count(rises, size, &Rise::size));
}

}  // namespace heapscope::growth
