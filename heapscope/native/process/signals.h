#pragma once

namespace heapscope::native {

/// Installs handlers that complete the files before a signal's default action ends the process. The
/// program is still told that the action is the default, and any handler that it sets replaces the
/// profiler's.
void catch_fatal_signals();
void release_fatal_signals();

}  // namespace heapscope::native
