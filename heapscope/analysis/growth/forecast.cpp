#include "heapscope/analysis/growth/forecast.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "heapscope/analysis/growth/thresholds.h"
#include "heapscope/analysis/outside_heap.h"

namespace heapscope::growth {
namespace {

double whole_bytes_at(const profile::State& state, std::span<const JudgedKind> kinds) {
    double bytes = 0;
    for (const JudgedKind& judged : kinds) {
        bytes += static_cast<double>(judged.kind == profile::MemoryKind::heap
                                         ? state.whole_bytes()
                                         : analysis::mapped_bytes(state, judged.kind).whole());
    }
    return bytes;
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

/// Fits a line to the rates of eight intervals after `since`. Returns nothing unless its slope is
/// significantly positive.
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
    // Solves room = rate * t + acceleration * t^2 / 2, in a form that allows an acceleration of 0.
    return 2 * room /
           (motion.rate + std::sqrt(motion.rate * motion.rate + 2 * motion.acceleration * room));
}

/// The growing sites together.
struct GrowingSites {
    Changes gains;
    double rate = 0;
    double since = 0;  ///< when the fastest began to rise
    bool doubles = false;
    std::size_t samples = 0;  ///< the most that any rise rests on
};

GrowingSites growing_sites_of(std::span<const JudgedKind> kinds) {
    GrowingSites sites;
    double fastest = 0;
    for (const auto& [kind, tracks, found] : kinds) {
        TrackList growing;
        // Ignored stacks fill the memory all the same.
        for (const std::vector<Finding>* list : {&found.sites, &found.ignored}) {
            for (const Finding& site : *list) {
                if (is_growing(site.pattern)) {
                    growing.insert(growing.end(), site.tracks.begin(), site.tracks.end());
                    sites.rate += site.bytes_rate;
                    sites.since =
                        site.bytes_rate > fastest ? std::max(0.0, site.since - 1) : sites.since;
                    fastest = std::max(fastest, site.bytes_rate);
                }
                if (site.pattern <= Pattern::undecided) {
                    sites.samples = std::max<std::size_t>(sites.samples, site.samples);
                }
            }
        }
        std::ranges::copy(sum_of_tracks(tracks.series, growing), std::back_inserter(sites.gains));
        sites.doubles |= std::ranges::count(found.sites, Pattern::doubling, &Finding::pattern) > 0;
    }
    sites.gains = combined(std::move(sites.gains));
    return sites;
}

}  // namespace

LimitForecast forecast(const profile::Profile& profile, const Span& span,
                       std::span<const JudgedKind> kinds, std::int64_t limit) {
    LimitForecast result{.limit = limit};
    if (!profile.has.whole_heap) {
        return result;
    }
    const GrowingSites sites = growing_sites_of(kinds);
    // The sum ends where the first of the kinds is torn down.
    const Series& series = std::ranges::min_element(kinds, {}, [](const JudgedKind& judged) {
                               return judged.tracks.series.positions.size();
                           })->tracks.series;
    const std::size_t steps = series.whole_steps();
    const std::size_t samples = std::clamp(sites.samples, steps, series.positions.size());
    Changes heap;
    double last_bytes = 0;
    for (std::uint32_t step = 0; step < samples; ++step) {
        const double bytes = whole_bytes_at(profile.states[span.states[step]], kinds);
        heap.push_back({step, bytes - last_bytes});
        result.bytes = last_bytes = bytes;
        if (bytes >= static_cast<double>(limit) && !std::exchange(result.already_reached, true)) {
            result.time = span.times[step];
        }
    }
    if (result.already_reached || steps < threshold::samples) {
        return result;
    }
    // Measure the growing sites separately, so that the noise of the rest cannot hide a small
    // creep.
    const Changes& gains = sites.gains;
    const Curve whole = Curve::of(heap, &Change::bytes, series, steps);
    for (const Change& gain : gains) {
        heap.push_back({gain.step, -gain.bytes});
    }
    const double others =
        signed_rate(Curve::of(combined(std::move(heap)), &Change::bytes, series, steps));
    // If the two rates cancel to within a tenth, the heap counts as level.
    const bool is_level =
        sites.rate > 0 ? std::abs(sites.rate + others) <= sites.rate / 10 : others <= 0;
    if (is_level) {
        result.is_offset = sites.rate > 0;
        return result;
    }
    const auto speed_up = speed_up_of(
        gains.empty() ? whole : Curve::of(gains, &Change::bytes, series, steps), sites.since);
    result.speeds_up = speed_up && !sites.doubles;
    Motion motion = result.speeds_up ? *speed_up : Motion{sites.rate};
    motion.rate += result.speeds_up && gains.empty() ? 0 : others;
    motion.rate += motion.acceleration * (span.positions[samples - 1] - whole.end);

    const double room = static_cast<double>(limit) - last_bytes;
    double distance =
        motion.rate > 0 ? distance_to(room, motion) : std::numeric_limits<double>::infinity();
    if (others < 0) {
        // The rest of the heap can fall only until it is gone.
        const double rest =
            last_bytes - Curve::of(gains, &Change::bytes, series, samples).points.back().value;
        distance = std::min(distance,
                            distance_to(room + rest, {motion.rate - others, motion.acceleration}));
    }
    // A rate such as a third is not exact in binary, and must not cost a whole step.
    result.time = span.times[samples - 1] + std::ceil(distance * (1 - 1e-13));
    return result;
}

}  // namespace heapscope::growth
