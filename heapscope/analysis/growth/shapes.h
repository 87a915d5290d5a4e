// The tests behind `classify`. Each gives nothing unless the curve has its shape.
#pragma once

#include <optional>

#include "heapscope/analysis/growth/rises.h"

namespace heapscope::growth {

/// Rises that are never taken back, and have not stopped: growing or undecided.
std::optional<Trend> staircase_trend(Rises rises, const Curve& curve);

/// The gain per unit over the last `count` of uneven rises, without one or two stray jumps.
double mean_rate(Rises rises, std::size_t count, const Curve& curve);

/// A sequence of changes that repeats exactly: growing if a round gains, else a sawtooth.
std::optional<Trend> cycle_trend(const Curve& curve);

/// Noise on a floor that rises evenly from window to window.
std::optional<Trend> floor_trend(const Curve& curve);

}  // namespace heapscope::growth
