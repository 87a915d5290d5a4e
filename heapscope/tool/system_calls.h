#pragma once

#include "heapscope/tool/valgrind.h"

namespace heapscope::tool {

bool is_exec(UInt number);
bool ends_process(UInt number);
bool ends_thread(UInt number);
/// Call after each system call. A change of user makes the kernel forget that the process is to die
/// with `heapscope run`.
void stay_tied_to_run(UInt number);
/// Whether the process may be idle for long once this call is made. In doubt it may.
bool may_block(UInt number, const UWord* arguments);
/// Whether the call reads or writes a file that cannot keep it waiting. This asks the system.
bool uses_ready_file(UInt number, const UWord* arguments);

}  // namespace heapscope::tool
