#pragma once

#include "heapscope/profile/profile.h"

namespace heapscope::analysis {

/// How much a process has recorded. `check` judges only the most active processes of a run.
enum class Activity : std::uint8_t {
    none,   ///< recording was never on, or no allocation was ever seen
    quiet,  ///< all its blocks were allocated while recording was off, or before an attach
    allocating,
};

/// Considers only the heap.
Activity activity_of(const profile::Profile& profile);

/// Considers mappings and threads' stacks as well as the heap.
Activity activity_with_mappings(const profile::Profile& profile);

/// Whether it has recorded the size of the threads' stacks, and no block.
bool has_only_stacks(const profile::Profile& profile);

}  // namespace heapscope::analysis
