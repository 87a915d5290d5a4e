// The slope test: a sign test that allows for autocorrelation. Noise such as a sawtooth or a bursty
// queue moves in runs, whose size shows in its drawdowns. So rises and falls are counted in units
// of the usual drawdown, and each unit is one independent observation.
//
// The test is repeated on the minima of short intervals (`Curve::floor`), to remove short-lived
// noise, and on the later parts of the span, to leave out a warm-up.
#include <algorithm>
#include <array>
#include <cmath>

#include "heapscope/analysis/growth/sign_test.h"
#include "heapscope/analysis/growth/thresholds.h"
#include "heapscope/analysis/growth/trend.h"

namespace heapscope::growth {
namespace {

/// The parts of the span that are tried: all of it, its second half, and so on.
constexpr std::array window_shares{1.0, 0.5, 0.25, 0.125};
/// Into how many stretches a window is cut for its floor.
constexpr std::array floor_stretches{45.0, 23.0, 11.0};
/// Snapshots over time come in bursts, so they are evened out to this many.
constexpr double stretches_over_time = 128;

/// Returns each new high after `from`, with the amount by which it exceeds the previous high.
std::vector<Point> new_highs(const Curve& curve, double from) {
    std::vector<Point> highs;
    double high = curve.value_at(from);
    for (const Point& point : std::span(curve.points).subspan(curve.index_at(from))) {
        if (point.value > high) {
            highs.push_back({point.at, point.value - high});
            high = point.value;
        }
    }
    return highs;
}

bool has_stopped(const Curve& curve, std::span<const Point> highs) {
    double longest_gap = 0;
    for (std::size_t i = std::max<std::size_t>(highs.size() / 2, 1); i < highs.size(); ++i) {
        longest_gap = std::max(longest_gap, highs[i].at - highs[i - 1].at);
    }
    return curve.end - highs.back().at - curve.epilogue >= threshold::stopped_gaps * longest_gap;
}

/// Compares the gains of a window's two halves. The noise is that between neighbouring eighths.
bool is_fading(const Curve& curve, double from) {
    std::array<double, 9> values{};
    const double length = curve.end - curve.epilogue * (curve.end - from) / curve.end - from;
    for (std::size_t i = 0; i < values.size(); ++i) {
        const double at = from + length * static_cast<double>(i) / 8;
        values[i] = curve.value_at(curve.over_time ? at : std::round(at - 0.25));
    }
    double variance = 0;
    for (std::size_t i = 2; i < values.size(); ++i) {
        variance += std::pow(values[i] - 2 * values[i - 1] + values[i - 2], 2) / (2 * 7) * 8;
    }
    return fades(values[4] - values[0], curve.points.back().value - values[4], variance);
}

/// Returns the unit for counting rises and falls: the mean depth of the drawdowns, weighted by
/// depth, or the median rise if that is larger.
double unit_of(const Curve& curve, double from, std::vector<Point> highs) {
    double depths = 0;
    double squares = 0;
    for (const Drawdown& drawdown : curve.drawdowns(from, curve.end)) {
        depths += drawdown.depth;
        squares += drawdown.depth * drawdown.depth;
    }
    const auto middle = highs.begin() + static_cast<std::ptrdiff_t>((highs.size() - 1) / 2);
    std::ranges::nth_element(highs, middle, {}, &Point::value);
    return std::max(middle->value, depths > 0 ? squares / depths : 0);
}

/// Measures the rate over the second half, so that no warm-up inflates it. If the whole window
/// gives about the same rate, that one is used.
double rate_of(const Curve& curve, double from, double since) {
    const double start = since > curve.half_way() ? since : std::max(from, curve.half_way());
    const double recent = curve.rate_from(start);
    const bool agrees =
        !curve.over_time && since <= threshold::start_up * curve.end &&
        std::abs(curve.rate_from(from) - recent) <= (1 - threshold::slowing) * recent / 2;
    return std::max(0.0, agrees ? curve.rate_from(from) : recent);
}

/// Returns the position from which the curve stays above its level at the start of the window.
double onset_of(const Curve& curve, double from) {
    // The rise may have begun before the window, so double the window while that is so.
    while (from > 0 &&
           curve.value_at(from) - curve.value_at(2 * from - curve.end) >=
               threshold::slowing * (curve.points.back().value - curve.value_at(from))) {
        from = 2 * from - curve.end;
    }
    const double base = curve.value_at(from);
    std::size_t onset = curve.changes();
    while (onset > 1 && curve.points[onset - 1].value > base && curve.points[onset - 1].at > from) {
        --onset;
    }
    return curve.points[onset].at;
}

Evidence test_window(const Curve& curve, double from) {
    const std::vector<Point> highs = new_highs(curve, from);
    if (static_cast<double>(highs.size()) < threshold::rises ||
        2 * highs[highs.size() - 2].at <= from + curve.end - curve.epilogue ||
        has_stopped(curve, highs) || is_fading(curve, from)) {
        return {};
    }
    const double unit = unit_of(curve, std::min(from, threshold::start_up * curve.end), highs);
    double rises = 0;
    double falls = 0;
    for (const Point& high : highs) {
        rises += std::min(1.0, high.value / unit);
    }
    for (const Drawdown& drawdown : curve.drawdowns(from, curve.end)) {
        falls += drawdown.depth / unit;
        rises += drawdown.at < highs.back().at ? drawdown.depth / unit : 0;
    }
    const double since = std::min(onset_of(curve, from), highs[highs.size() - 2].at);
    return {.test = Test::slope,
            .surprise = sign_test(rises, falls),
            .rate = rate_of(curve, from, since),
            .since = since};
}

Evidence test_windows(const Curve& curve) {
    Evidence best;
    const auto consider = [&](Evidence evidence, double weight) {
        evidence.surprise *= weight;
        const double strongest = std::max(best.surprise, evidence.surprise);
        // Longer windows and finer floors come first and give better figures, so keep the first
        // that convinces.
        best = evidence.surprise > best.surprise && !is_convincing(best) ? evidence : best;
        best.surprise = strongest;
    };
    const double finest = curve.over_time ? curve.end / stretches_over_time : 1;
    const bool ever_falls = curve.ever_falls();
    const Curve even = curve.over_time ? curve.floor(finest) : Curve{};
    for (const double share : window_shares) {
        const double from = std::floor(curve.end * (1 - share));
        consider(test_window(curve.over_time ? even : curve, from), 1);
        double narrower = finest;
        for (const double stretches : floor_stretches) {
            const double width = finest * std::round(share * curve.end / stretches / finest);
            if (ever_falls && width > narrower) {
                narrower = width;
                consider(test_window(curve.floor(width), from), threshold::floor_discount);
            }
        }
    }
    return best;
}

/// The change that is far larger than all others in its direction, or 0.
std::size_t find_stray(const Curve& curve, double sign) {
    std::size_t largest = 0;
    std::array<double, 2> sizes{};
    for (std::size_t i = 1; i < curve.points.size(); ++i) {
        const double size = sign * curve.change(i);
        largest = size > sizes[0] ? i : largest;
        sizes = {std::max(sizes[0], size), std::max(sizes[1], std::min(sizes[0], size))};
    }
    return sizes[0] > threshold::stray * sizes[1] && (sign < 0 || sizes[1] > 0) ? largest : 0;
}

}  // namespace

Curve without_strays(const Curve& curve) {
    Curve usual = curve;
    for (const double sign : {1, -1}) {
        if (const std::size_t stray = find_stray(usual, sign)) {
            usual = usual.without_change(stray);
        }
    }
    return usual;
}

Evidence test_slope(const Curve& curve) {
    // Remove one stray jump and one stray fall, since a single event is neither trend nor noise.
    const std::size_t jump = find_stray(curve, 1);
    Curve usual = jump != 0 ? curve.without_change(jump) : curve;
    const std::size_t fall = find_stray(usual, -1);
    bool has_recovered = true;
    if (fall != 0) {
        const double high = usual.points[fall - 1].value;
        if (-usual.change(fall) < threshold::cycle * (high - usual.points[0].value)) {
            has_recovered = usual.points.back().value > high;
            usual = usual.without_change(fall);
        }
    }
    Evidence evidence = test_windows(usual);
    if (curve.over_time && evidence.test != Test::none && !usual.ever_falls()) {
        // The samples themselves give a better rate than their stretches.
        evidence.rate = rate_of(usual, usual.half_way(), evidence.since);
    }
    // The removed fall still counts as one observation against the rise.
    evidence.surprise -= fall != 0 && evidence.surprise > 0 ? std::log1p(evidence.surprise) : 0;
    evidence.is_provisional = !has_recovered;
    evidence.is_flawless = curve.changes() + 1 == curve.samples && !curve.ever_falls();
    return evidence;
}

}  // namespace heapscope::growth
