#pragma once

namespace heapscope::tool {

/// The core keeps a dozen descriptors from the program, and ends it if it finds none of them free.
/// This adds those that the tool needs for files in `/proc`. Call it before opening any.
void reserve_descriptors();

}  // namespace heapscope::tool
