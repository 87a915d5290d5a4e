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
    /// The sums of the stacks that have one cause, each with the largest of them.
    std::vector<Culprit> causes;
    /// The bytes are those that an inspection found resident or pinned, and not those asked for.
    bool is_inspected = false;
};

/// What rose most, largest first. A line that is only reached by another way than before, as after
/// a refactoring, has not risen.
Culprits largest_rises(const StackTable& table, std::size_t most);

/// The causes that hold most near the resident size's peak, of all kinds of memory. `state` is the
/// highest that was measured.
Culprits largest_in_memory(const CodeModel& code, std::size_t state, std::size_t most);

}  // namespace heapscope::analysis
