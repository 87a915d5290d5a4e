// One quantity of one group over the span, as a step function.
#pragma once

#include "heapscope/analysis/growth/series.h"

namespace heapscope::growth {

/// From `at` on, the quantity is `value`. Doubles hold every real size exactly.
struct Point {
    double at = 0;
    double value = 0;
    double slack = 1;  ///< the change happened at most this long before `at`
};

/// A fall from a high, up to the next new high.
struct Drawdown {
    double at = 0;
    double depth = 0;
};

struct Curve {
    std::vector<Point> points;  ///< the first is at 0, and neighbours differ in value
    double end = 0;
    double epilogue = 0;
    std::size_t samples = 0;
    bool over_time = false;

    /// Builds the curve over the first `samples` samples of the series.
    static Curve of(const Changes& changes, Quantity quantity, const Series& series,
                    std::size_t samples);

    std::size_t changes() const { return points.size() - 1; }
    double change(std::size_t point) const { return points[point].value - points[point - 1].value; }
    /// Returns the index of the last point at or before a position.
    std::size_t index_at(double position) const;
    double value_at(double position) const { return points[index_at(position)].value; }
    /// The last position of the first half, on a sample if they are steps.
    double half_way() const;
    bool ever_falls() const;
    /// The mean gain for each unit of position after `from`.
    double rate_from(double from) const;
    /// The difference between the highest and the lowest value, from a position on.
    double range(double from = 0) const;
    /// Returns the drawdowns between two positions. The last may not have ended.
    std::vector<Drawdown> drawdowns(double from, double to) const;
    double deepest_drawdown(double from, double to) const;

    /// Returns the minimum of each interval of this width. The intervals are aligned to the end.
    Curve floor(double width) const;
    /// Returns the curve whose value at each position is this one's minimum from there to the end.
    Curve envelope() const;
    Curve without_change(std::size_t point) const;
    Curve mirrored() const;

private:
    Curve blank() const { return {{}, end, epilogue, samples, over_time}; }
    void add(Point point);
};

}  // namespace heapscope::growth
