#pragma once

#include "heapscope/analysis/stack_table.h"

namespace heapscope::analysis {

/// A site with its bytes at the peak, or its rise since the baseline.
struct Culprit {
    CallStack stack;
    std::int64_t bytes = 0;
    profile::MemoryKind kind = profile::MemoryKind::heap;
};

struct Culprits {
    std::vector<Culprit> stacks;
    /// One entry for each cause, with the sum of its stacks' bytes and the largest of those stacks.
    std::vector<Culprit> causes;
    /// The bytes are those that an inspection found resident or pinned, and not those asked for.
    bool is_inspected = false;
};

/// Returns the stacks and causes that rose most, largest first. Memory that only moved to another
/// stack of the same line, as after a refactoring, does not count as a rise.
Culprits largest_rises(const StackTable& table, std::size_t most);

/// The causes that hold most near the resident size's peak, of all kinds of memory. `state` is the
/// highest that was measured.
Culprits largest_in_memory(const CodeModel& code, std::size_t state, std::size_t most);

}  // namespace heapscope::analysis
