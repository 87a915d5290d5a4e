#pragma once

namespace heapscope::native {

/// Runs the inspection that the recorder has due, if any. Call it without a lock, and not from a
/// signal handler that may have interrupted the allocator or the profiler. Other threads are held
/// at their next allocation or free, and brought to rest for the scan for pointers.
void inspect_if_due();

}  // namespace heapscope::native
