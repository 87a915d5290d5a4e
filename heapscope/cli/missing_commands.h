#pragma once

#include <string_view>

namespace heapscope::cli {

/// What configure said of a command that this build leaves out. Empty for any other word.
std::string_view why_missing(std::string_view command);

}  // namespace heapscope::cli
