// A guess at the function that a run without steps could give to `--snapshot-at`.
#pragma once

#include "heapscope/analysis/code/model.h"
#include "heapscope/analysis/growth/span.h"

namespace heapscope::growth {

struct StepFunction {
    std::string name;              ///< as `--snapshot-at` takes it
    std::int64_t allocations = 0;  ///< of the stack that stands for it, and so its likely entries
};

/// Nothing if no function that was not inlined allocates all through the span.
std::optional<StepFunction> guess_step_function(const analysis::CodeModel& code, const Span& span);

}  // namespace heapscope::growth
