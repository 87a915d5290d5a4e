#include "heapscope/analysis/growth/likeness.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "heapscope/analysis/growth/thresholds.h"
#include "heapscope/base/hash_index.h"

namespace heapscope::growth {
namespace {

/// Disjoint ranges of block sizes, as a map from the lower bound to the upper.
using Ranges = std::map<double, double>;

/// The ranges of the suspects and of the tracks that are wanted, merged where they overlap.
template <typename IsWanted>
Ranges size_ranges(const Series& series, const TrackList& suspects, IsWanted is_wanted) {
    std::vector<std::pair<double, double>> ranges;
    for (const std::uint32_t track : suspects) {
        ranges.emplace_back(series.tracks[track].smallest, series.tracks[track].largest);
    }
    for (const Track& track : series.tracks) {
        if (is_wanted(track)) {
            ranges.emplace_back(track.smallest, track.largest);
        }
    }
    std::ranges::sort(ranges);
    Ranges merged;
    for (const auto& [smallest, largest] : ranges) {
        if (merged.empty() || smallest > merged.rbegin()->second) {
            merged[smallest] = largest;
        }
        merged.rbegin()->second = std::max(merged.rbegin()->second, largest);
    }
    return merged;
}

/// The smallest size of the range that holds the track's mean size.
std::optional<double> range_of(const Track& track, const Ranges& ranges) {
    auto range = ranges.upper_bound(track.mean_size());
    return range != ranges.begin() && track.mean_size() <= (--range)->second
               ? std::optional(range->first)
               : std::nullopt;
}

/// Blocks from before an attach have no known caller, so any track of their size may be replacing
/// them. A pool therefore includes every track that gains blocks, and not only the suspects.
std::vector<std::optional<PoolId>> pools_by_size_class(const Series& series,
                                                       const TrackList& suspects) {
    const double half_way = series.positions[series.whole_steps() - 1] / 2;
    const auto gains = [&](const Track& track) {
        return gain_after(series, track.changes, &Change::blocks, half_way) >= threshold::rises;
    };
    const Ranges ranges = size_ranges(series, suspects, [&](const Track& track) {
        return track.is_preexisting() || gains(track);
    });
    std::set<double> claimed;
    std::set<double> varied;
    for (const Track& track : series.tracks) {
        if (const std::optional<double> range = range_of(track, ranges); range && gains(track)) {
            claimed.insert(*range);
            if (!track.has_one_size()) {
                varied.insert(*range);
            }
        }
    }
    for (const std::uint32_t track : suspects) {
        claimed.insert(range_of(series.tracks[track], ranges).value_or(0));
    }
    std::vector<std::optional<PoolId>> pools;
    for (const Track& track : series.tracks) {
        std::optional<double> range = range_of(track, ranges);
        // A track's range of sizes is an estimate that misses a long tail. So freed blocks that
        // match no gaining track go to the nearest pool whose sizes vary.
        if (range && track.is_preexisting() && !claimed.contains(*range) && !varied.empty()) {
            const auto next = varied.upper_bound(*range);
            range = next == varied.begin() ? *next : *std::prev(next);
        }
        pools.push_back(range ? std::optional(PoolId{*range, 0}) : std::nullopt);
    }
    return pools;
}

/// Returns a hash for each track of when and by how much its count of blocks changes in the second
/// half, or 0 if it never does. Tracks that only free are first added up by line or caller, and get
/// the hash of that sum.
std::vector<std::size_t> rhythms_of(const Series& series) {
    const auto hash_of = [&](const Changes& changes) {
        std::size_t hash = 0;
        for (const Change& change : changes) {
            if (change.blocks != 0 && 2 * change.step > series.whole_steps() &&
                change.step < series.whole_steps()) {
                hash = mix_hash(mix_hash(hash, change.step),
                                static_cast<std::uint64_t>(std::abs(change.blocks)));
            }
        }
        return hash;
    };
    std::vector<std::size_t> hashes;
    std::map<std::pair<std::optional<std::uint32_t>, std::uint32_t>, TrackList> bundles;
    for (const Track& track : series.tracks) {
        if (only_frees(series, track) && !track.is_preexisting()) {
            bundles[{track.cause, track.cause ? 0 : track.caller}].push_back(
                static_cast<std::uint32_t>(hashes.size()));
        }
        hashes.push_back(hash_of(track.changes));
    }
    for (const auto& [key, tracks] : bundles) {
        const std::size_t hash = hash_of(sum_of_tracks(series, tracks));
        for (const std::uint32_t track : tracks) {
            hashes[track] = hash;
        }
    }
    return hashes;
}

}  // namespace

std::vector<std::optional<PoolId>> find_pools(const Series& series, Likeness likeness,
                                              const TrackList& suspects) {
    if (likeness == Likeness::size_class) {
        return pools_by_size_class(series, suspects);
    }
    if (likeness == Likeness::any_size) {
        return {series.tracks.size(), PoolId{}};
    }
    const auto is_source = [&](const Track& track) {
        return only_frees(series, track) && !track.is_preexisting();
    };
    const bool by_range = likeness == Likeness::rhythm || likeness == Likeness::range_of_sizes;
    const Ranges ranges = by_range ? size_ranges(series, suspects, is_source) : Ranges{};
    const std::vector<std::size_t> rhythms = likeness == Likeness::rhythm
                                                 ? rhythms_of(series)
                                                 : std::vector<std::size_t>(series.tracks.size());
    std::vector<std::optional<PoolId>> pools;
    for (const Track& track : series.tracks) {
        const std::size_t rhythm = rhythms[pools.size()];
        std::optional<PoolId>& pool = pools.emplace_back();
        if (track.is_preexisting()) {
            continue;
        }
        if (likeness == Likeness::line && track.cause) {
            pool = {*track.cause, 0};
        } else if (likeness == Likeness::size && track.has_one_size()) {
            pool = {track.mean_size(), 0};
        } else if (const std::optional<double> range = range_of(track, ranges);
                   range && (rhythm != 0 || likeness != Likeness::rhythm)) {
            pool = {*range, rhythm};
        }
    }
    return pools;
}

bool covers(const Track& wide, const Track& other) {
    return other.mean_size() >= wide.smallest && other.mean_size() <= wide.largest;
}

bool only_frees(const Series& series, const Track& track) {
    const double half_way = series.positions[series.whole_steps() - 1] / 2;
    return std::ranges::none_of(track.changes, [&](const Change& change) {
        return (change.blocks > 0 || change.bytes > 0) && series.positions[change.step] > half_way;
    });
}

}  // namespace heapscope::growth
