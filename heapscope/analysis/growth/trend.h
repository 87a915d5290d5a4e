// One quantity of one site over a run, and what can be said about its shape.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

namespace heapscope::growth {

/// The fewest steps in which a creep differs from a warm-up.
inline constexpr std::size_t min_steps = 5;

/// From `at` on, the quantity is `value`. Doubles hold every real size exactly, and cannot
/// overflow.
struct Point {
    double at = 0;
    double value = 0;
};

/// A step function, by its changes alone. The first point is at 0, and neighbours differ in value.
struct Curve {
    std::span<const Point> points;
    double end = 0;           ///< the position of the last sample
    double second = 1;        ///< the position of the second sample
    std::size_t samples = 0;  ///< how many were taken, changed or not
    double grace =
        0;  ///< a level tail this long says nothing, since programs do other things before they end
    bool is_one_block = false;  ///< it is the size of a single buffer

    bool over_time() const { return grace > 0; }
    /// A warm-up is taken to be over by here.
    double half_way() const { return std::floor((end + 1) / 2); }
};

enum class Pattern : std::uint8_t {
    // Growing.
    linear,
    periodic,
    doubling,
    irregular,
    late,
    rising_floor,
    // Might be growing.
    undecided,
    // Rising, at the expense of other blocks.
    transfer,
    replacement,
    // Steady.
    warm_up,
    jump,
    sawtooth,
    noise,
    falling,
    level,
};

constexpr bool is_growing(Pattern pattern) {
    return pattern < Pattern::undecided;
}

/// Sites are listed by this, then by rate. The growing patterns are one group, as are the steady.
constexpr Pattern listing_group(Pattern pattern) {
    if (is_growing(pattern)) {
        return Pattern::linear;
    }
    return pattern < Pattern::warm_up ? pattern : Pattern::warm_up;
}

std::string_view pattern_name(Pattern pattern);

/// How well a rise is told from unrelated one-off allocations that happen to add up.
enum class Evidence : std::uint8_t { weak, strong, exact };

struct Trend {
    Pattern pattern = Pattern::level;
    Evidence evidence = Evidence::weak;
    double rate = 0;        ///< gain per unit of position
    double since = 0;       ///< where the growth began
    double chance = 0;      ///< that one site of bounded noise would rise like this
    double decided_at = 0;  ///< by when one more rise would show, where one is wanted
};

Trend classify(const Curve& curve);

/// The slope of the curve's floor from `since` on, for a quantity that has no trend of its own.
double floor_slope(const Curve& curve, double since);

}  // namespace heapscope::growth
