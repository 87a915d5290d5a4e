// The tests behind `classify`. Each gives nothing unless the curve has its shape.
#pragma once

#include <optional>
#include <span>

#include "heapscope/analysis/growth/trend.h"

namespace heapscope::growth {

struct Rise {
    double at = 0;
    double size = 0;
    double top = 0;  ///< the value after it
};

/// Rises that are never taken back, and have not stopped: growing or undecided.
std::optional<Trend> staircase_trend(std::span<const Rise> rises, const Curve& curve);

/// A sequence of changes that repeats exactly: growing if a round gains, else a sawtooth.
std::optional<Trend> cycle_trend(const Curve& curve);

/// Noise on a floor that rises evenly from window to window.
std::optional<Trend> floor_trend(const Curve& curve);

}  // namespace heapscope::growth
