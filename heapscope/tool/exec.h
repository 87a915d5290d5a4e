#pragma once

#include "heapscope/tool/valgrind.h"

namespace heapscope::tool {

/// Makes the programs that this process and its children exec part of its run.
void hand_on_run();

/// Completes both files, as a successful `exec` does not return to the tool.
void before_exec(UInt system_call, const UWord* arguments);
void after_failed_exec();

}  // namespace heapscope::tool
