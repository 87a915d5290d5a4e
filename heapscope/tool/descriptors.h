#pragma once

namespace heapscope::tool {

/// The core reserves about a dozen descriptors for itself, and ends the program if none of them is
/// free. This reserves more, for the tool's files in `/proc`. Call it before opening any.
void reserve_descriptors();

}  // namespace heapscope::tool
