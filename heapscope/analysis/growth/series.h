// A process's sites over a series of snapshots, by their changes alone.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "heapscope/analysis/growth/trend.h"

namespace heapscope::growth {

/// A difference from the step before. A change at step 0 gives the first values.
struct Change {
    std::uint32_t step = 0;
    double bytes = 0;
    double blocks = 0;
};

/// In order of step, with at most one change for each.
using Changes = std::vector<Change>;

struct Track {
    Changes changes;
    std::uint32_t line = 0;   ///< the same for all stacks that allocate at one source line
    bool is_ignored = false;  ///< it may explain another track, but is no part of the verdict
};

/// Blocks from before recording that went away since the step before, net of new ones.
struct OlderFrees {
    std::uint32_t step = 0;
    double size = 0;
    double blocks = 0;
};

struct Series {
    std::vector<double> positions;  ///< of each step: whole numbers that rise from 0
    double grace = 0;               ///< see `Curve`
    std::vector<Track> tracks;
    std::vector<OlderFrees> older_frees;
};

/// Orders any changes by step, adds those of one step, and drops those that cancel.
Changes combined(Changes changes);

Changes sum_of_tracks(const Series& series, std::span<const std::uint32_t> tracks);

/// What the bytes and the blocks of a site say together.
struct SiteTrend {
    Trend lead;  ///< of the bytes, or of the blocks where they tell more
    double bytes_rate = 0;
    double blocks_rate = 0;
    bool exact_rate = false;  ///< the bytes repeat exactly, so their rate is no estimate
    bool fluctuates = false;  ///< the bytes both rise and fall
};

SiteTrend judge(const Changes& changes, std::span<const double> positions, double grace = 0);

inline SiteTrend judge(const Changes& changes, const Series& series) {
    return judge(changes, series.positions, series.grace);
}

}  // namespace heapscope::growth
