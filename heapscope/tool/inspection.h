#pragma once

#include "heapscope/tool/valgrind.h"

namespace heapscope::tool {

/// Call while `VG_(client_envp)` still points into the program's stack.
void prepare_inspections();
/// Call after each request and tick, but not from translated code. `requester` is the thread whose
/// client request is being served.
void inspect_if_due(ThreadId requester = VG_INVALID_THREADID);
/// Within a translated block the registers are stale, so this has the thread leave at its end.
void inspect_after_block_if_due();

}  // namespace heapscope::tool
