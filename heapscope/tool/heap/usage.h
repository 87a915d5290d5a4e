#pragma once

#include <cstddef>

namespace heapscope::tool {

struct HeapUsage {
    /// The usable sizes of the live blocks.
    std::size_t used_bytes = 0;
    /// All that the heap has not given back to the system.
    std::size_t held_bytes = 0;
};

}  // namespace heapscope::tool
