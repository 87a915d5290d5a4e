#include "heapscope/analysis/growth/trend.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "heapscope/analysis/growth/thresholds.h"

namespace heapscope::growth {
namespace {

/// Returns a key for comparing evidence. Provisional evidence ranks below the level for `growing`,
/// and flawless evidence at or above it.
double strength(const Evidence& evidence) {
    const double decisive = -std::log(threshold::luck_for_growing);
    return evidence.is_provisional ? std::min(evidence.surprise, decisive * 0.999)
           : evidence.is_flawless && shows_a_rise(evidence) ? std::max(evidence.surprise, decisive)
                                                            : evidence.surprise;
}

const Evidence& stronger(const Evidence& one, const Evidence& other) {
    return strength(other) > strength(one) ? other : one;
}

/// Returns the rate of a quantity that shows no trend itself, in a group that has risen since
/// `since`.
double recent_rate(const Curve& curve, double since) {
    const double from = since > curve.half_way() && since < curve.end ? since : curve.half_way();
    return std::max(0.0, curve.rate_from(from));
}

std::uint32_t busy_steps_of(const Series& series, std::span<const std::uint32_t> tracks,
                            const Changes& changes) {
    auto steps = static_cast<std::uint32_t>(
        std::ranges::count_if(changes, [](const Change& change) { return change.step > 0; }));
    for (const std::uint32_t track : tracks) {
        steps = std::max(steps, series.tracks[track].busy_steps);
    }
    return steps;
}

/// Whether the group's rise could be noise: it also falls, or it gains little after the start-up,
/// like a buffer that follows the largest demand so far.
bool could_be_noise(const Curve& bytes, const Curve& blocks) {
    return blocks.changes() > 0
               ? blocks.ever_falls()
               : bytes.ever_falls() || 2 * bytes.value_at(threshold::start_up * bytes.end) >
                                           bytes.points.back().value;
}

/// Marks the evidence as provisional if the group may be an interpreter's free list. Such a list
/// keeps released objects until it is full, so a gain below its capacity proves nothing.
void wait_for_free_lists(const Series& series, std::span<const std::uint32_t> tracks,
                         const Curve& blocks, Trend& trend) {
    const double room =
        threshold::free_list_blocks - (blocks.points.back().value - blocks.points[0].value);
    const auto is_pooled = [&](std::uint32_t track) {
        return series.tracks[track].is_from_interpreter &&
               series.tracks[track].mean_size() <= threshold::free_list_size;
    };
    if (trend.quantity == &Change::blocks && trend.blocks_rate > 0 && room > 0 &&
        is_pooled(*std::ranges::max_element(tracks, {}, [&](std::uint32_t track) {
            return gain_after(series, series.tracks[track].changes, &Change::bytes, 0);
        }))) {
        trend.evidence.is_provisional = trend.may_be_free_list = true;
        trend.evidence.due = blocks.end + room / trend.blocks_rate;
    }
}

Trend trend_over(const Series& series, std::span<const std::uint32_t> tracks,
                 const Changes& changes, std::size_t samples) {
    const Curve byte_curve = Curve::of(changes, &Change::bytes, series, samples);
    const Curve block_curve = Curve::of(changes, &Change::blocks, series, samples);
    Evidence bytes = test_curve(byte_curve);
    // A few blocks of ever larger sizes may pass for a buffer by luck.
    const bool is_one_buffer = block_curve.range(bytes.since) <= 1 &&
                               block_curve.value_at(bytes.since) >= block_curve.points.back().value;
    bytes.is_flawless = bytes.is_flawless && (!bytes.is_geometric || is_one_buffer);
    Evidence blocks = test_curve(block_curve);
    if (!shows_a_rise(bytes) && byte_curve.changes() > 0 &&
        static_cast<double>(block_curve.changes()) <= threshold::rises &&
        !(blocks.is_flawless && blocks.test == Test::repetition)) {
        // A few rises of one block may be unrelated allocations, so they count only if they are
        // periodic.
        blocks = {};
    }
    if (series.blocks_are_pieces && !shows_a_rise(bytes)) {
        blocks = {};
    }
    const double last_change = std::max(byte_curve.points.back().at, block_curve.points.back().at);
    Trend trend{.evidence = stronger(bytes, blocks),
                .survivors = test_ages(series, tracks, changes, block_curve),
                .samples = static_cast<std::uint32_t>(samples),
                .busy_steps = busy_steps_of(series, tracks, changes),
                .could_be_noise = could_be_noise(byte_curve, block_curve),
                .could_imitate =
                    last_change > byte_curve.half_way() &&
                    (byte_curve.mirrored().ever_falls() || block_curve.mirrored().ever_falls()),
                .multiplies = is_one_buffer && multiplies(byte_curve),
                .swing = byte_curve.range()};
    if (trend.survivors && strength(trend.survivors->evidence) > strength(trend.evidence)) {
        trend.evidence = trend.survivors->evidence;
        trend.quantity = &Change::blocks;
        trend.bytes_rate = trend.evidence.rate;
        trend.blocks_rate = trend.survivors->blocks_rate;
        wait_for_free_lists(series, tracks, block_curve, trend);
        return trend;
    }
    if (!shows_a_rise(trend.evidence)) {
        return trend;
    }
    const auto rate_of = [&](const Evidence& own, const Curve& curve) {
        return shows_a_rise(own) ? own.rate
                                 : recent_rate(without_strays(curve), trend.evidence.since);
    };
    trend.bytes_rate = rate_of(bytes, byte_curve);
    trend.blocks_rate =
        bytes.is_geometric && !shows_a_rise(blocks) ? 0 : rate_of(blocks, block_curve);
    // Either the blocks rise, or their sizes do.
    const bool blocks_account = 2 * trend.blocks_rate * byte_curve.points.back().value >
                                trend.bytes_rate * block_curve.points.back().value;
    trend.quantity = shows_a_rise(blocks) || blocks_account ? &Change::blocks : &Change::bytes;
    trend.exact_rate = byte_curve.changes() == 0 || bytes.test == Test::repetition;
    if (!trend.exact_rate && trend.survivors && shows_a_rise(trend.survivors->evidence)) {
        // The survivors' bytes are free of the noise of the other blocks.
        trend.bytes_rate =
            trend.survivors->evidence.rate * trend.blocks_rate / trend.survivors->blocks_rate;
    }
    wait_for_free_lists(series, tracks, block_curve, trend);
    return trend;
}

std::size_t class_of(double amount, double classes_in_an_octave) {
    return static_cast<std::size_t>(
        std::clamp(classes_in_an_octave * std::log2(amount + 1), 0.0, 63.0));
}

}  // namespace

bool shows_a_rise(const Evidence& evidence) {
    return evidence.surprise >= -std::log(threshold::luck_for_a_sign);
}

bool is_convincing(const Evidence& evidence) {
    return evidence.surprise >= -std::log(threshold::luck_for_growing);
}

std::string_view verdict_name(Verdict verdict) {
    if (verdict == Verdict::growing) {
        return "growing";
    }
    return verdict == Verdict::steady ? "steady" : "undecided";
}

Evidence test_curve(const Curve& curve) {
    // Without two lasting rises there is no trend. This spares most noise the tests.
    if (curve.changes() < 2 || curve.envelope().changes() < 2) {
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
        // The open end may cover only a part of a step, or other work. Use it only if it
        // strengthens the evidence and keeps an exact rate exact.
        Trend longer = trend_over(series, tracks, changes, steps + 1);
        const bool is_spoilt =
            trend.exact_rate && !longer.exact_rate && !trend.evidence.is_provisional;
        if (!is_spoilt && strength(longer.evidence) >= strength(trend.evidence)) {
            return longer;
        }
    }
    return trend;
}

void Peers::add_noise(const Trend& trend) {
    if (trend.busy_steps >= 2 && trend.could_imitate) {
        ++counts_[class_of(trend.busy_steps, 4)][class_of(trend.swing, 1)];
        multiplying_ += trend.multiplies ? 1 : 0;
        with_survivors_ += trend.survivors ? 1 : 0;
    }
}

double Peers::count_for(const Trend& trend) const {
    if (trend.evidence.test == Test::ages) {
        return with_survivors_;
    }
    const auto smallest =
        static_cast<std::ptrdiff_t>(class_of(threshold::peer_swing * trend.swing, 1));
    double count = 0;
    for (std::size_t row = 0; row <= class_of(threshold::peer_activity * trend.busy_steps, 4);
         ++row) {
        count = std::accumulate(counts_[row].begin() + smallest, counts_[row].end(), count);
    }
    if (trend.evidence.test == Test::pace && trend.multiplies && !trend.evidence.is_provisional) {
        return multiplying_ + threshold::multiplies_by_luck * count;
    }
    return count;
}

double Peers::surprise_needed(const Trend& trend) const {
    return std::log((count_for(trend) + 1) / threshold::luck_for_growing);
}

Verdict Peers::verdict_on(const Trend& trend) const {
    if (!shows_a_rise(trend.evidence)) {
        return Verdict::steady;
    }
    // The group itself counts as one more comparison, unless it shows no sign of noise.
    const double others = count_for(trend);
    const double chance = std::exp(-trend.evidence.surprise);
    if ((others + (trend.evidence.is_flawless ? 0 : 1)) * chance <= threshold::luck_for_growing &&
        !trend.evidence.is_provisional) {
        return Verdict::growing;
    }
    return (others + (trend.could_be_noise ? 1 : 0)) * chance <= threshold::luck_for_undecided
               ? Verdict::undecided
               : Verdict::steady;
}

}  // namespace heapscope::growth
