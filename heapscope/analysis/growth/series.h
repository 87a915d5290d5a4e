// A process's sites over a series of snapshots. Only the changes are stored, so the cost depends on
// their number and not on snapshots times sites.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace heapscope::growth {

/// A difference from the sample before. A change at step 0 gives the first values.
struct Change {
    std::uint32_t step = 0;
    double bytes = 0;
    double blocks = 0;
};

/// In order of step, with at most one change for each.
using Changes = std::vector<Change>;
using Quantity = double Change::*;

/// Blocks that were first seen at a step from `first_birth` to `last_birth`, and are gone at
/// `step`.
struct Deaths {
    std::uint32_t step = 0;
    std::uint32_t first_birth = 0;
    std::uint32_t last_birth = 0;
    float blocks = 0;
    double bytes = 0;
};

/// The history of one stack, of the unrecorded blocks of one caller and size, or of the blocks from
/// before an attach that have one usable size.
struct Track {
    enum class Kind : std::uint8_t { own, inherited, unrecorded, preexisting };

    Changes changes;
    std::vector<Deaths> deaths;
    Kind kind = Kind::own;
    bool is_ignored = false;  ///< its frees may offset a rise, but it gets no verdict
    bool is_from_interpreter =
        false;                     ///< an interpreter allocates it for itself, as it runs a script
    std::uint32_t busy_steps = 0;  ///< those in which it allocated or freed
    std::uint32_t freeing_steps = 0;
    /// An id that all stacks through one line of the user's code share. Unrecorded blocks have one
    /// if only one line uses their caller.
    std::optional<std::uint32_t> cause;
    std::uint32_t caller = 0;  ///< an id for the call of the allocator; 0 if unknown
    /// The range of its blocks' sizes, which is an estimate unless they are all the same.
    double smallest = 0;
    double largest = 0;

    bool has_site() const { return kind == Kind::own || kind == Kind::inherited; }
    bool is_preexisting() const { return kind == Kind::preexisting; }
    double mean_size() const { return (smallest + largest) / 2; }
    bool has_one_size() const { return smallest == largest; }
};

using TrackList = std::vector<std::uint32_t>;

/// What the last sample covers, if it is not a whole step.
enum class OpenEnd : std::uint8_t {
    none,
    /// The stop, after the last snapshot. Frees in it may be the clean-up, so only a rise counts.
    stop,
    /// All the steps after recording ended. Any change counts.
    later_steps,
};

struct Series {
    std::vector<double> positions;  ///< of each sample, from 0
    bool over_time = false;
    double epilogue = 0;  ///< a level tail this long is no evidence
    OpenEnd open_end = OpenEnd::none;
    /// The blocks are pieces of mappings. Unmapping a hole adds a piece, so only bytes count as
    /// growth.
    bool blocks_are_pieces = false;
    /// The samples at which the ages of blocks are known; none if the profile has no ages.
    std::vector<std::uint32_t> aged_samples;
    std::vector<Track> tracks;

    std::size_t whole_steps() const { return positions.size() - (open_end != OpenEnd::none); }
    /// Drops the later samples.
    void keep_first(std::size_t count);
};

/// Orders any changes by step, adds those of one step, and drops those that cancel.
Changes combined(Changes changes);

Changes sum_of_tracks(const Series& series, std::span<const std::uint32_t> tracks);

/// What was gained after the position `from`, within the whole steps.
double gain_after(const Series& series, const Changes& changes, Quantity quantity, double from);

}  // namespace heapscope::growth
