#pragma once

#include <string_view>

namespace heapscope::profile {

/// Which kinds of data a file has besides its live bytes. Each format's parser sets this, so that
/// other code tests for the data that it needs and never for the format.
struct Capabilities {
    std::string_view format = "profile";  ///< the format's name in JSON and SQLite
    std::string_view title = "profile";   ///< the format's name in messages

    /// Counts of blocks and allocations, and the bytes of inherited and unrecorded blocks.
    bool block_counts = true;
    /// Why each snapshot was taken, its name, and whether recording was on.
    bool steps = true;
    bool threads = true;
    bool wall_clock = true;
    bool exact_peak = true;
    /// The state in which the process ended, and how it did.
    bool final_state = true;
    /// Every snapshot has all stacks. Massif keeps only those above a threshold, in some snapshots.
    bool all_stacks = true;
    /// It is made of records, which `dump` can list and `watch` can follow as they are written.
    bool records = true;
    /// Mappings and threads' stacks were recorded. The profile's process record sets this.
    bool mappings = false;
    /// It covers every block and mapping since the process began. A profile from `attach` lacks the
    /// earlier ones.
    bool whole_heap = true;
};

/// All that Massif's format has is the live bytes.
inline constexpr Capabilities massif_capabilities{.format = "massif",
                                                  .title = "Massif file",
                                                  .block_counts = false,
                                                  .steps = false,
                                                  .threads = false,
                                                  .wall_clock = false,
                                                  .exact_peak = false,
                                                  .final_state = false,
                                                  .all_stacks = false,
                                                  .records = false};

/// Returns the capabilities that both files have. A profile has all those of a Massif file, so it
/// is enough to choose the poorer format.
constexpr Capabilities lesser_of(const Capabilities& one, const Capabilities& other) {
    Capabilities lesser = one.block_counts ? other : one;
    lesser.whole_heap = one.whole_heap && other.whole_heap;
    return lesser;
}

}  // namespace heapscope::profile
