#include "heapscope/analysis/growth/forecast.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "heapscope/analysis/growth/thresholds.h"

namespace heapscope::growth {
namespace {

double unrecorded_at(const profile::State& state) {
    return static_cast<double>(state.gauges[profile::Gauge::unrecorded_bytes]);
}

double whole_heap_at(const profile::State& state) {
    return static_cast<double>(state.bytes() + state.inherited_bytes) + unrecorded_at(state);
}

/// The rate of a curve that convincingly rises or falls, or else 0.
double signed_rate(const Curve& curve) {
    for (const double sign : {1, -1}) {
        const Evidence evidence = test_curve(sign > 0 ? curve : curve.mirrored());
        if (Peers().verdict_on({.evidence = evidence}) == Verdict::growing) {
            return sign * evidence.rate;
        }
    }
    return 0;
}

/// A rate at the end of the span, and how much it rises in each unit of position.
struct Motion {
    double rate = 0;
    double acceleration = 0;
};

/// Fits a line to the rates of eight stretches after `since`. Nothing unless it clearly rises.
std::optional<Motion> speed_up_of(const Curve& curve, double since) {
    const double length = curve.end - since;
    const double width = curve.over_time ? length / 8 : std::max(1.0, std::floor(length / 8));
    const double count = std::min(8.0, std::round(length / width));
    if (!(count > threshold::rises)) {
        return std::nullopt;
    }
    double mean = 0;
    double moment = 0;
    double squares = 0;
    for (int back = 0; back < count; ++back) {
        const double until = curve.end - back * width;
        const double rate = (curve.value_at(until) - curve.value_at(until - width)) / width;
        mean += rate / count;
        moment += rate * ((count - 1) / 2 - back);
        squares += rate * rate;
    }
    const double spread = count * (count * count - 1) / 12;
    const double slope = moment / spread;
    const double residual = std::max(0.0, squares - count * mean * mean - slope * moment);
    const double standard_error = std::sqrt(residual / (count - 2) / spread);
    // A rate that has risen by under a tenth does not move the forecast much.
    if (slope <= threshold::speeding_up * standard_error || slope * count < mean / 10) {
        return std::nullopt;
    }
    return Motion{mean + slope * count / 2, slope / width};
}

double distance_to(double room, Motion motion) {
    // The root of the parabola, in the form that also holds without acceleration.
    return 2 * room /
           (motion.rate + std::sqrt(motion.rate * motion.rate + 2 * motion.acceleration * room));
}

}  // namespace

LimitForecast forecast(const profile::Profile& profile, const Span& span, const Series& series,
                       const Findings& found, std::int64_t limit) {
    // Ignored stacks fill the heap all the same.
    TrackList accused;
    Motion motion;
    double fastest = 0;
    double since = 0;
    std::size_t samples = span.whole_steps();
    for (const std::vector<Finding>* list : {&found.sites, &found.ignored}) {
        for (const Finding& site : *list) {
            if (is_growing(site.pattern)) {
                accused.insert(accused.end(), site.tracks.begin(), site.tracks.end());
                motion.rate += site.bytes_rate;
                since = site.bytes_rate > fastest ? std::max(0.0, site.since - 1) : since;
                fastest = std::max(fastest, site.bytes_rate);
            }
            samples = site.pattern <= Pattern::undecided
                          ? std::max<std::size_t>(samples, site.samples)
                          : samples;
        }
    }
    LimitForecast result{.limit = limit};
    Changes heap;
    for (std::uint32_t step = 0; step < samples; ++step) {
        const double bytes = whole_heap_at(profile.states[span.states[step]]);
        heap.push_back({step, bytes - result.heap_bytes});
        result.heap_bytes = bytes;
        if (bytes >= static_cast<double>(limit) && !std::exchange(result.already_reached, true)) {
            result.time = span.times[step];
        }
    }
    if (result.already_reached || span.whole_steps() < threshold::samples) {
        return result;
    }
    // The accused are measured apart, so that the noise of the rest does not drown a small creep.
    const Changes gains = sum_of_tracks(series, accused);
    const Curve whole = Curve::of(heap, &Change::bytes, series, span.whole_steps());
    for (const Change& gain : gains) {
        heap.push_back({gain.step, -gain.bytes});
    }
    const double accused_rate = motion.rate;
    const double others = signed_rate(
        Curve::of(combined(std::move(heap)), &Change::bytes, series, span.whole_steps()));
    // Estimates that cancel to within a tenth are a level heap.
    const bool is_level =
        accused_rate > 0 ? std::abs(accused_rate + others) <= accused_rate / 10 : others <= 0;
    if (is_level) {
        result.is_offset = accused_rate > 0;
        return result;
    }
    const bool doubles = std::ranges::any_of(
        found.sites, [](const Finding& site) { return site.pattern == Pattern::doubling; });
    const auto speed_up = speed_up_of(
        accused.empty() ? whole : Curve::of(gains, &Change::bytes, series, span.whole_steps()),
        accused.empty() ? 0 : since);
    result.speeds_up = speed_up && !doubles;
    motion = result.speeds_up ? *speed_up : motion;
    motion.rate += result.speeds_up && accused.empty() ? 0 : others;
    motion.rate += motion.acceleration * (span.positions[samples - 1] - whole.end);

    const double room = static_cast<double>(limit) - result.heap_bytes;
    double distance =
        motion.rate > 0 ? distance_to(room, motion) : std::numeric_limits<double>::infinity();
    if (others < 0) {
        // The rest of the heap can fall only until it is gone.
        const double rest = result.heap_bytes -
                            Curve::of(gains, &Change::bytes, series, samples).points.back().value;
        distance = std::min(distance,
                            distance_to(room + rest, {motion.rate - others, motion.acceleration}));
    }
    // A rate such as a third is not exact in binary, and must not cost a whole step.
    result.time = span.times[samples - 1] + std::ceil(distance * (1 - 1e-13));
    return result;
}

}  // namespace heapscope::growth
