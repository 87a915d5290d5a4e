// When `operator new` fails, the core's preload ends the program. The tool diverts the thread to
// code that calls the new-handler and throws `std::bad_alloc`. Replacing the operator instead would
// change the instruction count of every allocation.
#pragma once

#include "heapscope/tool/valgrind.h"

namespace heapscope::tool {

/// The preload tells the tool where that code is.
void set_new_failure_code(Addr address);

/// Call outside a direct call, and return the result to the program.
void* divert_failed_new(ThreadId thread, SizeT size, SizeT alignment);

}  // namespace heapscope::tool
