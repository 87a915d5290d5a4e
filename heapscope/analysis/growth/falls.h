// Curves that go down as well as up.
#pragma once

#include "heapscope/analysis/growth/shapes.h"

namespace heapscope::growth {

using Points = std::span<const Point>;

/// What the falls of a curve say about it.
struct Falls {
    std::size_t count = 0;
    double deepest = 0;             ///< from any earlier high
    std::size_t last = 0;           ///< the index of the point after the last fall
    std::size_t longest_climb = 0;  ///< the most rises in a row that ended in a fall
};

Falls find_falls(Points points);

/// The rises by more than `margin` of the running floor: the lowest value from each point onward.
std::vector<Rise> floor_rises(Points points, double margin);

std::optional<Trend> trend_despite_falls(const Curve& curve, const Falls& falls);

}  // namespace heapscope::growth
