// Beginning and ending a session while the program runs. Both happen on a thread of the profiler's,
// which holds none of the program's locks. `protocol/attach.h` says how the first is asked for.
#pragma once

#include "heapscope/base/text_buffer.h"

namespace heapscope::native {

/// Completes the files and removes the hooks. Returns the answer for `ctl`. Call it with a
/// `ServiceLock` and no other lock. It has failed if `owns_recorder()` is still true.
TextBuffer detach();

}  // namespace heapscope::native
