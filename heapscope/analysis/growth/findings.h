// From the tracks to the verdict on a series. It groups the tracks, tests each group, corrects for
// the number of groups, sets frees against rises, and names each group's pattern.
#pragma once

#include <memory>

#include "heapscope/analysis/growth/pattern.h"

namespace heapscope::growth {

/// A group that rises, or rose until its rise was offset.
struct Rise {
    /// One track, or several that rise only as a sum. The one that gained most is first.
    TrackList tracks;
    Trend trend;
    Verdict verdict = Verdict::steady;
    /// `transfer` or `replacement`, if frees balance it.
    std::optional<Pattern> offset;
    /// For a transfer from a single site, its track.
    std::optional<std::uint32_t> source;
    /// Frees have offset another rise, but would have matched this one equally well.
    bool contested = false;
    double pool_noise = 0;  ///< the range in bytes of the pool that offset it
};

/// What the reports need to know of a group. It is small, as a run may have very many.
struct Finding {
    TrackList tracks;
    Pattern pattern = Pattern::level;
    bool exact_rate = false;
    bool contested = false;
    bool may_be_free_list = false;
    std::uint32_t samples = 0;
    std::optional<std::uint32_t> source;
    double bytes_rate = 0;  ///< 0 unless it rises
    double blocks_rate = 0;
    double since = 0;
    double gain = 0;  ///< in bytes, from the first sample to the last
    std::shared_ptr<const Survivors> survivors;
};

struct Findings {
    Verdict verdict = Verdict::undecided;
    std::size_t steps_needed = 0;  ///< in all, if undecided
    /// The slowest creep that would have shown in even the noisiest group.
    double detectable_rate = 0;
    /// Every group that changed, in the order of `order_of`.
    std::vector<Finding> sites;
    std::vector<Finding> ignored;  ///< taken out of `sites`
    Peers peers;
};

/// The order of all lists: by `listing_group`, then the fastest first, or the largest gain.
template <typename Site>
auto order_of(const Site& site, double blocks_rate) {
    return std::tuple(listing_group(site.pattern), -site.bytes_rate, -blocks_rate, -site.gain);
}

Findings find_growth(const Series& series);

/// Scales the rates down so that their total does not exceed the rate of `sum`, if that rises.
/// Exact rates stay unchanged if the estimated ones can absorb the difference.
void share_rate(std::span<Rise* const> rises, const Trend& sum);

}  // namespace heapscope::growth
