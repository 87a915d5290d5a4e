#pragma once

namespace heapscope::native {

/// Has the files completed before a signal's default action ends the process. The program still
/// sees the default action there, and any handler that it sets replaces the profiler's.
void catch_fatal_signals();
void release_fatal_signals();

}  // namespace heapscope::native
