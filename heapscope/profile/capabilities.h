#pragma once

#include <string_view>

namespace heapscope::profile {

/// What a file can tell beyond its live bytes. The parser of its format sets this, and readers ask
/// for what they need, whatever the format.
struct Capabilities {
    std::string_view format = "profile";  ///< as JSON and SQLite name it
    std::string_view title = "profile";   ///< as a sentence names it

    /// Counts of blocks and allocations, and the bytes of inherited and unrecorded blocks.
    bool block_counts = true;
    /// Why each snapshot was taken, its name, and whether recording was on.
    bool steps = true;
    bool threads = true;
    bool wall_clock = true;
    bool exact_peak = true;
    /// The state in which the process ended, and how it did.
    bool final_state = true;
    /// Every stack in every snapshot, and not only those above a threshold in some.
    bool all_stacks = true;
    /// It is made of records, which `dump` can list and `watch` can follow as they are written.
    bool records = true;
    /// Mappings and threads' stacks. A profile says if it has them.
    bool mappings = false;
    /// Every block and mapping since the process began. A profile from `attach` lacks the earlier
    /// ones.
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

/// What two files can both tell. Of the two formats, one can tell all that the other can.
constexpr Capabilities lesser_of(const Capabilities& one, const Capabilities& other) {
    Capabilities lesser = one.block_counts ? other : one;
    lesser.whole_heap = one.whole_heap && other.whole_heap;
    return lesser;
}

}  // namespace heapscope::profile
