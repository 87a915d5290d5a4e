#include "heapscope/analysis/growth/offsets.h"

#include <algorithm>
#include <map>
#include <set>

#include "heapscope/analysis/growth/pool_preexisting.h"

namespace heapscope::growth {
namespace {

/// Settles one pool by the rules for its likeness; see `Pool::settle`.
bool settle_pool(const Series& series, const Peers& peers, const Rises& suspects,
                 const TrackList& others, Likeness likeness) {
    switch (likeness) {
        case Likeness::size_class:
            return SizeClassPool(series, peers, suspects, others).settle();
        case Likeness::any_size:
            return AnySizePool(series, peers, suspects, others).settle();
        default:
            return Pool(series, peers, suspects, others, likeness).settle();
    }
}

void try_pools(const Series& series, const Peers& peers, std::vector<Rise>& rises,
               Likeness likeness, std::vector<bool>& is_settled) {
    Rises open;
    for (Rise& rise : rises) {
        if (rise.verdict != Verdict::steady) {
            open.push_back(&rise);
        }
    }
    if (open.empty()) {
        return;
    }
    const TrackList suspect_tracks = tracks_of(open);
    const std::vector<std::optional<PoolId>> pool_of = find_pools(series, likeness, suspect_tracks);
    std::vector<bool> is_suspect(series.tracks.size());
    for (const std::uint32_t track : suspect_tracks) {
        is_suspect[track] = true;
    }
    std::map<PoolId, TrackList> members;
    for (std::uint32_t track = 0; track < series.tracks.size(); ++track) {
        if (pool_of[track] && !is_suspect[track] && !is_settled[track]) {
            members[*pool_of[track]].push_back(track);
        }
    }
    std::map<PoolId, Rises> suspects;
    for (Rise* rise : open) {
        // Rounding could hide all that a buffer gains, so only a rise in blocks can be offset.
        const bool gains_blocks =
            rise->trend.quantity == &Change::blocks && rise->trend.blocks_rate > 0;
        if (const std::optional<PoolId> pool = pool_of[rise->tracks[0]];
            pool && (gains_blocks || !has_rounded_sizes(likeness))) {
            suspects[*pool].push_back(rise);
        }
    }
    for (auto& [lead, group] : suspects) {
        // A rise of several tracks may reach into several pools.
        std::set<PoolId> pools;
        for (const std::uint32_t track : tracks_of(group)) {
            pools.insert(pool_of[track].value_or(lead));
        }
        TrackList others;
        for (const PoolId& pool : pools) {
            others.insert(others.end(), members[pool].begin(), members[pool].end());
        }
        const bool can_offset =
            has_rounded_sizes(likeness)
                ? std::ranges::any_of(
                      others,
                      [&](std::uint32_t track) { return series.tracks[track].is_preexisting(); })
                : !others.empty();
        if (can_offset && settle_pool(series, peers, group, others, likeness)) {
            // A leak that was set aside is still a suspect, so it takes part in later pools.
            for (const std::uint32_t track : tracks_of(group, others)) {
                is_settled[track] = true;
            }
        }
    }
}

}  // namespace

void offset_rises(const Series& series, const Peers& peers, std::vector<Rise>& rises) {
    // The tracks of pools that have balanced exactly. Their frees cannot offset another rise.
    std::vector<bool> is_settled(series.tracks.size());
    for (const Likeness likeness :
         {Likeness::line, Likeness::size, Likeness::rhythm, Likeness::range_of_sizes,
          Likeness::size_class, Likeness::any_size}) {
        if (!has_rounded_sizes(likeness) ||
            std::ranges::any_of(series.tracks, &Track::is_preexisting)) {
            try_pools(series, peers, rises, likeness, is_settled);
        }
    }
}

}  // namespace heapscope::growth
