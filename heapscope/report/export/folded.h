// One line for each stack, `outer;inner 4096`, or in a difference `outer;inner BEFORE AFTER`.
#pragma once

#include "heapscope/report/export/stack_view.h"

namespace heapscope::report::exports {

std::string to_folded(const StackView& view);

}  // namespace heapscope::report::exports
