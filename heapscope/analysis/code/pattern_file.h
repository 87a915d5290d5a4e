#pragma once

#include <string>
#include <vector>

namespace heapscope::analysis {

/// The patterns in a text file, one to a line. Blanks round a pattern do not count, and a `#` at
/// the start of a line or after a blank begins a comment. Throws `Error`.
std::vector<std::string> read_pattern_file(const std::string& path);

}  // namespace heapscope::analysis
