#include "heapscope/analysis/growth/likeness.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "heapscope/base/hash_index.h"

namespace heapscope::growth {
namespace {

/// The ranges of the suspects and of the tracks that only free, merged where they
/// overlap: the largest size by the smallest.
std::map<double, double> size_ranges(const Series& series, const TrackList& suspects) {
    std::vector<std::pair<double, double>> ranges;
    for (const std::uint32_t track : suspects) {
        ranges.emplace_back(series.tracks[track].smallest, series.tracks[track].largest);
    }
    for (const Track& track : series.tracks) {
        if (only_frees(series, track)) {
            ranges.emplace_back(track.smallest, track.largest);
        }
    }
    std::ranges::sort(ranges);
    std::map<double, double> merged;
    for (const auto& [smallest, largest] : ranges) {
        if (merged.empty() || smallest > merged.rbegin()->second) {
            merged[smallest] = largest;
        }
        merged.rbegin()->second = std::max(merged.rbegin()->second, largest);
    }
    return merged;
}

/// For each track, a hash of the steps in the second half in which its blocks change, and by how
/// many; 0 if they do not. The tracks of one line or caller that only free have that of their sum.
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
        if (only_frees(series, track)) {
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
    const bool by_range = likeness == Likeness::rhythm || likeness == Likeness::range_of_sizes;
    const std::map<double, double> ranges =
        by_range ? size_ranges(series, suspects) : std::map<double, double>{};
    const std::vector<std::size_t> rhythms = likeness == Likeness::rhythm
                                                 ? rhythms_of(series)
                                                 : std::vector<std::size_t>(series.tracks.size());
    std::vector<std::optional<PoolId>> pools;
    for (const Track& track : series.tracks) {
        const std::size_t rhythm = rhythms[pools.size()];
        std::optional<PoolId>& pool = pools.emplace_back();
        const double size = track.mean_size();
        if (likeness == Likeness::line && track.cause) {
            pool = {*track.cause, 0};
        } else if (likeness == Likeness::size && track.has_one_size()) {
            pool = {size, 0};
        } else if (auto range = ranges.upper_bound(size);
                   range != ranges.begin() && size <= (--range)->second &&
                   (rhythm != 0 || likeness != Likeness::rhythm)) {
            pool = {range->first, rhythm};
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
