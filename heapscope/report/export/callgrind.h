// Callgrind's format: for each function its own costs by line, and its calls with theirs.
#pragma once

#include "heapscope/report/export/stack_view.h"

namespace heapscope::report::exports {

std::string to_callgrind(const StackView& view);

}  // namespace heapscope::report::exports
