// Beginning and ending a session while the program runs. Both happen on a thread of the profiler's,
// which holds none of the program's locks. `protocol/attach.h` says how the first is asked for.
#pragma once

#include "heapscope/base/text_buffer.h"

namespace heapscope::native {

/// Completes the files and takes the profiler out of the program's way. Gives the answer for `ctl`.
/// Call it with the service's turn and no other lock. If `owns_recorder()` still holds, it failed.
TextBuffer detach();

}  // namespace heapscope::native
