#include "heapscope/analysis/growth/series.h"

#include <algorithm>

namespace heapscope::growth {
namespace {

std::vector<Point> points_of(const Changes& changes, double Change::*quantity,
                             std::span<const double> positions) {
    std::vector<Point> points;
    points.reserve(changes.size() + 1);
    points.push_back({});
    for (const Change& change : changes) {
        const double value = points.back().value + change.*quantity;
        if (change.step == 0) {
            points.back().value = value;
        } else if (value != points.back().value) {
            points.push_back({positions[change.step], value});
        }
    }
    return points;
}

bool ever_falls(std::span<const Point> points) {
    return !std::ranges::is_sorted(points, {}, &Point::value);
}

/// The rate of one quantity of a site that grows since `since`, whether or not this one does.
double rate_of(const Trend& trend, const Curve& curve, double since) {
    if (trend.pattern <= Pattern::undecided || trend.rate > 0) {
        return trend.rate;
    }
    const bool hides_floor = trend.pattern == Pattern::noise || trend.pattern == Pattern::sawtooth;
    return hides_floor ? std::max(0.0, floor_slope(curve, since)) : 0;
}

/// What a block has added on average in the second half.
double recent_block_size(const Changes& changes, std::size_t steps) {
    Change gain;
    for (const Change& change : changes) {
        if (2 * std::size_t{change.step} > steps) {
            gain = {0, gain.bytes + change.bytes, gain.blocks + change.blocks};
        }
    }
    return gain.blocks > 0 ? gain.bytes / gain.blocks : 0;
}

Trend leading_trend(const Trend& bytes, const Trend& blocks) {
    if (!is_growing(blocks.pattern)) {
        return bytes.pattern > Pattern::undecided &&
                       (blocks.pattern == Pattern::undecided || bytes.pattern == Pattern::level)
                   ? blocks
                   : bytes;
    }
    Trend lead = is_growing(bytes.pattern) ? bytes : blocks;
    lead.chance = std::min(lead.chance, blocks.chance);
    // Unrelated allocations all add one block, so only a rhythm in the blocks is evidence.
    if (blocks.evidence == Evidence::exact) {
        lead.evidence = Evidence::exact;
    } else if (!is_growing(bytes.pattern)) {
        lead.evidence = Evidence::weak;
    }
    return lead;
}

}  // namespace

Changes combined(Changes changes) {
    if (!std::ranges::is_sorted(changes, {}, &Change::step)) {
        std::ranges::stable_sort(changes, {}, &Change::step);
    }
    Changes sums;
    sums.reserve(changes.size());
    for (const Change& change : changes) {
        if (sums.empty() || sums.back().step != change.step) {
            sums.push_back({.step = change.step});
        }
        sums.back().bytes += change.bytes;
        sums.back().blocks += change.blocks;
    }
    std::erase_if(sums, [](const Change& sum) { return sum.bytes == 0 && sum.blocks == 0; });
    return sums;
}

Changes sum_of_tracks(const Series& series, std::span<const std::uint32_t> tracks) {
    std::size_t count = 0;
    for (const std::uint32_t track : tracks) {
        count += series.tracks[track].changes.size();
    }
    // Many changes are added up in place, which needs neither a sort nor a copy of them.
    const bool dense = count > series.positions.size();
    Changes all(dense ? series.positions.size() : 0);
    all.reserve(dense ? 0 : count);
    for (const std::uint32_t track : tracks) {
        for (const Change& change : series.tracks[track].changes) {
            Change& sum = dense ? all[change.step] : all.emplace_back();
            sum = {change.step, sum.bytes + change.bytes, sum.blocks + change.blocks};
        }
    }
    return combined(std::move(all));
}

SiteTrend judge(const Changes& changes, std::span<const double> positions, double grace) {
    if (changes.empty() || changes.back().step == 0) {
        return {};
    }
    const std::vector<Point> byte_points = points_of(changes, &Change::bytes, positions);
    const std::vector<Point> block_points = points_of(changes, &Change::blocks, positions);
    const auto curve_of = [&](std::span<const Point> points) {
        return Curve{points, positions.back(), positions[1], positions.size(), grace};
    };
    Curve byte_curve = curve_of(byte_points);
    byte_curve.is_one_block = std::ranges::max(block_points, {}, &Point::value).value == 1;
    const Curve block_curve = curve_of(block_points);
    const Trend bytes = classify(byte_curve);
    const Trend blocks = classify(block_curve);
    SiteTrend site{.lead = leading_trend(bytes, blocks)};
    site.fluctuates = ever_falls(byte_points) && bytes.pattern != Pattern::falling;
    if (site.lead.pattern <= Pattern::undecided) {
        site.bytes_rate = rate_of(bytes, byte_curve, site.lead.since);
        site.blocks_rate = rate_of(blocks, block_curve, site.lead.since);
        // Blocks show a rhythm in fewer rises than their uneven sizes do.
        if (site.bytes_rate == 0 && byte_points.size() >= block_points.size() &&
            !ever_falls(byte_points)) {
            site.bytes_rate = site.blocks_rate * recent_block_size(changes, positions.size());
        }
        site.exact_rate = bytes.pattern == Pattern::level ||
                          (bytes.evidence == Evidence::exact && bytes.pattern != Pattern::doubling);
    }
    return site;
}

}  // namespace heapscope::growth
