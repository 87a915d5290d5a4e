#pragma once

#include "heapscope/tool/valgrind.h"

namespace heapscope::tool {

/// Call while `VG_(client_envp)` still points into the program's stack.
void prepare_inspections();
/// Call after each request and tick, but not from translated code. `requester` is the thread whose
/// client request is being served.
void inspect_if_due(ThreadId requester = VG_INVALID_THREADID);
/// The registers are stale inside a translated block, so this makes the thread return to the
/// scheduler at the block's end, where the inspection runs.
void inspect_after_block_if_due();

}  // namespace heapscope::tool
