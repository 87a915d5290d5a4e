#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

#include "heapscope/analysis/growth/evidence.h"
#include "heapscope/analysis/growth/thresholds.h"

namespace heapscope::growth {
namespace {

/// From the end backwards: the last change, the gap before it, the change before that, and so on.
/// The first value counts as a change at 0, since a step may allocate before its snapshot.
std::vector<double> reversed_tokens(const Curve& curve) {
    std::vector<double> tokens;
    tokens.reserve(2 * curve.points.size());
    for (std::size_t i = curve.changes(); i > 0; --i) {
        tokens.push_back(curve.change(i));
        tokens.push_back(curve.points[i].at - curve.points[i - 1].at);
    }
    tokens.push_back(curve.points[0].value);
    return tokens;
}

/// The Z-function: for each shift, how many tokens agree with those from the beginning.
std::vector<std::size_t> agreements(std::span<const double> tokens) {
    std::vector<std::size_t> lengths(tokens.size());
    std::size_t left = 0;
    std::size_t right = 0;
    for (std::size_t shift = 1; shift < tokens.size(); ++shift) {
        std::size_t length = shift < right ? std::min(right - shift, lengths[shift - left]) : 0;
        while (shift + length < tokens.size() && tokens[length] == tokens[shift + length]) {
            ++length;
        }
        lengths[shift] = length;
        if (shift + length > right) {
            left = shift;
            right = shift + length;
        }
    }
    return lengths;
}

/// How many of the last changes repeat, and how many of them make a round.
struct Streak {
    std::size_t changes = 0;
    std::size_t round = 1;
};

/// Returns the streak with the most repeated changes, among those whose next change is not overdue.
Streak longest_streak(const Curve& curve) {
    const std::vector<double> tokens = reversed_tokens(curve);
    const std::vector<std::size_t> lengths = agreements(tokens);
    const double tail = curve.end - curve.points.back().at;
    Streak best;
    std::size_t most_repeats = 0;
    for (std::size_t round = 1; 2 * round < tokens.size(); ++round) {
        const std::size_t repeats = (lengths[2 * round] + 1) / 2;
        if (repeats >= round && repeats > most_repeats && tail < tokens[2 * round - 1]) {
            best = {round + repeats, round};
            most_repeats = repeats;
        }
    }
    return best;
}

}  // namespace

Evidence test_repetition(const Curve& curve) {
    const Streak streak = curve.over_time ? Streak{} : longest_streak(curve);
    if (streak.changes == 0) {
        return {};
    }
    const std::span<const Point> points = curve.points;
    const std::size_t last = curve.changes();
    const std::size_t first = points.size() - streak.changes;
    const double period = points[last].at - points[last - streak.round].at;
    const double gain = points[last].value - points[last - streak.round].value;
    // Such a long period would only pair the first step's change with one that happens to equal it.
    if (gain <= 0 || period > threshold::slowing * curve.end) {
        return {};
    }
    // In noise, each change has the expected sign with probability 1/2, and each step has a change
    // with probability `chance`.
    double surprise = std::numbers::ln2 * static_cast<double>(streak.changes - streak.round + 1);
    const double chance = static_cast<double>(last) / curve.end;
    for (std::size_t i = first + streak.round + 1; i <= last; ++i) {
        const double quiet = points[i].at - points[i - 1].at - 1;
        surprise -= std::log(chance) + (quiet > 0 ? quiet * std::log1p(-chance) : 0);
    }
    // Correct for having tried every length of round, with the weights 1/2, 1/6, 1/12 and so on.
    surprise -= std::log(static_cast<double>(streak.round * (streak.round + 1)) / 2);
    // If the rhythm reaches back to the start, its first change was on time too, which adds one
    // bit.
    surprise += points[first].at <= period && first <= 1 ? std::numbers::ln2 : 0;
    // Discount a streak that gains less than an earlier fall, since it may be a part of a sawtooth.
    const double fallen =
        curve.deepest_drawdown(threshold::start_up * curve.end, points[first].at - 1);
    surprise *= gain / std::max(gain, fallen);

    const double rounds = static_cast<double>(streak.changes) / static_cast<double>(streak.round);
    const bool only_rises = !curve.ever_falls();
    const bool covers_second_half = points[first].at - period <= curve.end - curve.half_way();
    if (only_rises && covers_second_half && period == 1 && last + 2 >= curve.samples &&
        rounds >= threshold::rises) {
        // The same gain in every step is the typical creep. It must be reported after a few steps,
        // however noisy the other groups are.
        surprise = std::numeric_limits<double>::infinity();
    }
    return {.test = Test::repetition,
            .surprise = surprise,
            .is_flawless =
                only_rises && rounds >= threshold::rises && (first <= 1 || covers_second_half),
            .is_provisional = rounds < threshold::rises,
            .rate = gain / period,
            .since = points[std::max<std::size_t>(first, 1)].at,
            .due = points[last + 1 - streak.round].at + period,
            .period = period};
}

}  // namespace heapscope::growth
