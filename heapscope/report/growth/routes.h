// A cause without line numbers covers a whole function. This describes its routes, each by the
// fewest names that tell it from the others.
#pragma once

#include "heapscope/analysis/growth/growth.h"

namespace heapscope::report {

/// For a function without lines, the parts of its rate, by the calls and callers that tell them
/// apart: `of which +900 B a step from handle_login`. Empty if there is only one.
std::vector<std::string> describe_routes(const growth::Cause& cause,
                                         const growth::Summary& process);

}  // namespace heapscope::report
