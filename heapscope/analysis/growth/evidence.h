// The four tests for a trend, each in the file of its name. A test asks how unlikely a group's rise
// would be if the group were bounded noise, in which a fall is as likely as a rise. The tests look
// at one group only; `Peers` corrects for the number of groups.
#pragma once

#include <optional>

#include "heapscope/analysis/growth/curve.h"

namespace heapscope::growth {

enum class Test : std::uint8_t { none, repetition, pace, slope, ages };

struct Evidence {
    Test test = Test::none;
    /// Minus the natural logarithm of the chance that one group of noise would look like this.
    double surprise = 0;
    /// The rise has no exception, so the group itself is not counted among those that may be noise.
    bool is_flawless = false;
    /// The run is too short to show whether the rise goes on, however unlikely it is.
    bool is_provisional = false;
    bool is_geometric = false;
    double rate = 0;    ///< for each unit of position
    double since = 0;   ///< the position of the first rise
    double due = 0;     ///< the position by which one more rise would show, if that is known
    double period = 0;  ///< of a repetition
};

/// The last changes repeat exactly, in rounds that each gain.
Evidence test_repetition(const Curve& curve);

/// Each rise lasts in proportion to its size, as the room of a buffer does that fills at an even
/// pace and grows geometrically.
Evidence test_pace(const Curve& curve);

/// Whether its last three rises are geometric, whatever their timing.
bool multiplies(const Curve& curve);

/// New highs outnumber falls, both counted in units of the curve's usual drawdown.
Evidence test_slope(const Curve& curve);

/// Without the one change in either direction that is far larger than all others.
Curve without_strays(const Curve& curve);

/// The result of the ages test: the blocks that outlive the others.
struct Survivors {
    Evidence evidence;  ///< its rate is in bytes
    double blocks_rate = 0;
    double blocks = 0;      ///< born after the first sample, up to the position `born_by`
    bool is_exact = false;  ///< otherwise `blocks` is an estimate
    double born_by = 0;
    double usual_life = 0;  ///< the mean age of the blocks that died
};

/// Blocks from all through the run stay alive, and few blocks die that are as old. `changes` and
/// `blocks` are the sum of the tracks.
std::optional<Survivors> test_ages(const Series& series, std::span<const std::uint32_t> tracks,
                                   const Changes& changes, const Curve& blocks);

}  // namespace heapscope::growth
