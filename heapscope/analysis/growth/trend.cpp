#include "heapscope/analysis/growth/trend.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "heapscope/analysis/growth/thresholds.h"

namespace heapscope::growth {
namespace {

bool shows_a_rise(const Evidence& evidence) {
    return evidence.surprise >= -std::log(threshold::luck_for_undecided);
}

/// Evidence that settles the matter comes before evidence that cannot.
double strength(const Evidence& evidence) {
    const double decisive = -std::log(threshold::luck_for_growing);
    return evidence.is_provisional ? std::min(evidence.surprise, decisive * 0.999)
           : evidence.is_flawless && shows_a_rise(evidence) ? std::max(evidence.surprise, decisive)
                                                            : evidence.surprise;
}

const Evidence& stronger(const Evidence& one, const Evidence& other) {
    return strength(other) > strength(one) ? other : one;
}

/// For a quantity that has no trend of its own, in a group that rises since `since`.
double recent_rate(const Curve& curve, double since) {
    const double from = since > curve.half_way() && since < curve.end ? since : curve.half_way();
    return std::max(0.0, curve.points.back().value - curve.value_at(from)) / (curve.end - from);
}

Trend trend_over(const Series& series, std::span<const std::uint32_t> tracks,
                 const Changes& changes, std::size_t samples) {
    const Curve byte_curve = Curve::of(changes, &Change::bytes, series, samples);
    const Curve block_curve = Curve::of(changes, &Change::blocks, series, samples);
    const Evidence bytes = test_curve(byte_curve);
    const Evidence blocks = test_curve(block_curve);
    Trend trend{.evidence = stronger(bytes, blocks),
                .survivors = test_ages(series, tracks, changes, block_curve),
                .samples = static_cast<std::uint32_t>(samples),
                .changes = static_cast<std::uint32_t>(
                    std::max(byte_curve.changes(), block_curve.changes())),
                .swing = byte_curve.range()};
    if (trend.survivors && strength(trend.survivors->evidence) > strength(trend.evidence)) {
        trend.evidence = trend.survivors->evidence;
        trend.quantity = &Change::blocks;
        trend.bytes_rate = trend.evidence.rate;
        trend.blocks_rate = trend.survivors->blocks_rate;
        return trend;
    }
    if (!shows_a_rise(trend.evidence)) {
        return trend;
    }
    const auto rate_of = [&](const Evidence& own, const Curve& curve) {
        return shows_a_rise(own) ? own.rate : recent_rate(curve, trend.evidence.since);
    };
    trend.quantity = shows_a_rise(blocks) ? &Change::blocks : &Change::bytes;
    trend.bytes_rate = rate_of(bytes, byte_curve);
    trend.blocks_rate =
        bytes.is_geometric && !shows_a_rise(blocks) ? 0 : rate_of(blocks, block_curve);
    trend.exact_rate = byte_curve.changes() == 0 || bytes.test == Test::repetition;
    if (!trend.exact_rate && trend.survivors && shows_a_rise(trend.survivors->evidence)) {
        // The survivors' bytes are free of the noise of the other blocks.
        trend.bytes_rate =
            trend.survivors->evidence.rate * trend.blocks_rate / trend.survivors->blocks_rate;
    }
    return trend;
}

std::size_t class_of(double amount, double classes_in_an_octave) {
    return static_cast<std::size_t>(
        std::clamp(classes_in_an_octave * std::log2(amount + 1), 0.0, 63.0));
}

}  // namespace

std::string_view verdict_name(Verdict verdict) {
    if (verdict == Verdict::growing) {
        return "growing";
    }
    return verdict == Verdict::steady ? "steady" : "undecided";
}

Evidence test_curve(const Curve& curve) {
    // This spares most noise the tests, none of which passes a curve without two late rises.
    if (curve.changes() < 2 || curve.points.back().value <= curve.envelope().points[0].value) {
        return {};
    }
    const Evidence repetition = test_repetition(curve);
    const Evidence pace = test_pace(curve);
    const Evidence slope = test_slope(curve);
    Evidence best = stronger(stronger(repetition, pace), slope);
    for (const Evidence& exact : {repetition, pace}) {
        if (shows_a_rise(exact) && !exact.is_provisional &&
            (exact.test == Test::repetition || exact.is_geometric) &&
            exact.since - exact.period <= std::max(best.since, curve.half_way())) {
            best = {exact.test,
                    best.surprise,
                    best.is_flawless,
                    best.is_provisional,
                    exact.is_geometric,
                    exact.rate,
                    std::min(best.since, exact.since),
                    exact.due,
                    exact.period};
            break;
        }
    }
    return best;
}

Trend find_trend(const Series& series, std::span<const std::uint32_t> tracks) {
    const Changes sum = tracks.size() == 1 ? Changes{} : sum_of_tracks(series, tracks);
    const Changes& changes = tracks.size() == 1 ? series.tracks[tracks[0]].changes : sum;
    const std::size_t steps = series.whole_steps();
    const bool changes_at_end = !changes.empty() && changes.back().step == steps;
    const bool rises_at_end =
        changes_at_end && changes.back().bytes >= 0 && changes.back().blocks >= 0;
    if (changes_at_end && !rises_at_end && series.open_end == OpenEnd::later_steps) {
        return trend_over(series, tracks, changes, steps + 1);
    }
    Trend trend = trend_over(series, tracks, changes, steps);
    if (rises_at_end) {
        // The open end may hold a part of a step, or much else. It must not spoil an exact rate.
        Trend longer = trend_over(series, tracks, changes, steps + 1);
        const bool is_spoilt =
            trend.exact_rate && !longer.exact_rate && !trend.evidence.is_provisional;
        if (!is_spoilt && strength(longer.evidence) >= strength(trend.evidence)) {
            return longer;
        }
    }
    return trend;
}

void Peers::add(const Trend& trend) {
    if (!shows_a_rise(trend.evidence) && trend.changes >= 2) {
        ++counts_[class_of(trend.changes, 2)][class_of(trend.swing, 1)];
        with_old_blocks_ += trend.survivors ? 1 : 0;
    }
}

double Peers::count_for(const Trend& trend) const {
    if (trend.evidence.test == Test::ages) {
        return with_old_blocks_ + 1;
    }
    const auto smallest =
        static_cast<std::ptrdiff_t>(class_of(threshold::peer_swing * trend.swing, 1));
    double count = trend.evidence.is_flawless ? 0 : 1;
    for (std::size_t row = 0; row <= class_of(threshold::peer_changes * trend.changes, 2); ++row) {
        count = std::accumulate(counts_[row].begin() + smallest, counts_[row].end(), count);
    }
    return count;
}

double Peers::surprise_needed(const Trend& trend) const {
    return std::log(std::max(1.0, count_for(trend)) / threshold::luck_for_growing);
}

Verdict Peers::verdict_on(const Trend& trend) const {
    if (!shows_a_rise(trend.evidence)) {
        return Verdict::steady;
    }
    const double luck = count_for(trend) * std::exp(-trend.evidence.surprise);
    if (luck <= threshold::luck_for_growing && !trend.evidence.is_provisional) {
        return Verdict::growing;
    }
    return luck <= threshold::luck_for_undecided ? Verdict::undecided : Verdict::steady;
}

}  // namespace heapscope::growth
