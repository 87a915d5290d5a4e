#pragma once

#include "heapscope/tool/valgrind.h"

namespace heapscope::tool {

/// heapscope's macros, those of custom allocators, and monitor commands.
Bool handle_client_request(ThreadId thread, UWord* request, UWord* result);

}  // namespace heapscope::tool
