#pragma once

#include "heapscope/profile/profile.h"

namespace heapscope::analysis {

/// How much a process has to say. Only the most active ones of a run are judged.
enum class Activity : std::uint8_t {
    none,   ///< recording was never on, or no allocation was ever seen
    quiet,  ///< all its blocks were allocated while recording was off, or before an attach
    allocating,
};

/// That of its heap.
Activity activity_of(const profile::Profile& profile);

/// The same if its mappings and threads' stacks count as blocks too.
Activity activity_with_mappings(const profile::Profile& profile);

/// Whether it has recorded the size of the threads' stacks, and no block.
bool has_only_stacks(const profile::Profile& profile);

}  // namespace heapscope::analysis
