// Sorts tracks into pools of like blocks, whose frees and allocations may balance each other.
#pragma once

#include <optional>

#include "heapscope/analysis/growth/series.h"

namespace heapscope::growth {

enum class Likeness : std::uint8_t {
    line,    ///< they have one cause
    size,    ///< they all have one size
    rhythm,  ///< their ranges of sizes overlap, and one gains a block whenever the other loses one
    range_of_sizes,  ///< their sizes vary over ranges that overlap
    // Only the last two include the blocks from before an attach; see `size_classes.h`.
    size_class,  ///< their ranges of sizes overlap, once rounding is allowed for
    any_size,    ///< for a stack that mixes a few sizes, of which a profile shows only the mean
};

constexpr bool has_rounded_sizes(Likeness likeness) {
    return likeness >= Likeness::size_class;
}

using PoolId = std::pair<double, std::size_t>;

/// For each track, its pool, if it is in one.
std::vector<std::optional<PoolId>> find_pools(const Series& series, Likeness likeness,
                                              const TrackList& suspects);

/// Whether the mean size of `other` lies within the range of sizes of `wide`.
bool covers(const Track& wide, const Track& other);

/// Whether a track has not risen in the second half.
bool only_frees(const Series& series, const Track& track);

}  // namespace heapscope::growth
