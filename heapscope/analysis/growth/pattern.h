// The name of a group's shape. It is chosen after the verdict, and has no effect on it.
#pragma once

#include "heapscope/analysis/growth/trend.h"

namespace heapscope::growth {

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
    // Rising, while like blocks are freed elsewhere.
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

Pattern pattern_of(const Series& series, const Changes& changes, const Trend& trend,
                   Verdict verdict);

}  // namespace heapscope::growth
