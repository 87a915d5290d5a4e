// The peak that budgets judge. It leaves out the stacks that --ignore matches.
#pragma once

#include "heapscope/analysis/stack_table.h"

namespace heapscope::analysis {

enum class Measure : std::uint8_t {
    recorded,
    whole_heap,  ///< recorded, unrecorded and inherited blocks together
    resident,    ///< the program's resident size, which --ignore cannot divide
};

struct Peak {
    std::int64_t bytes = 0;
    /// An upper bound that allows for the time between saved states. Missing if the file gives
    /// none.
    std::optional<std::int64_t> at_most;
    std::int64_t ignored_bytes = 0;  ///< the most that the ignored stacks held in one state
    /// What racing threads may have added to `at_most`, or what the resident size may have gained
    /// between two measurements.
    std::int64_t slack = 0;
    /// The highest state that has stacks, if any has.
    std::optional<std::size_t> state;
};

/// Only the peak of all stacks together is recorded exactly. If some are ignored, that of the
/// others lies between `bytes` and `at_most`.
Peak peak_of(const CodeModel& code, Measure measure);

/// Empty if no state has stacks.
StackTable stacks_at(const CodeModel& code, const Peak& peak);

}  // namespace heapscope::analysis
