// The memory of this library's namespace lies among the program's, but is the profiler's share of
// the resident size. So the calls that get and return it are replaced, in this namespace alone.
#pragma once

#include "heapscope/native/symbol_reader.h"

namespace heapscope::native {

/// Reports the namespace's libraries at once, and its heap and mapped files from now on.
void report_memory_to(MemoryReporter to);

}  // namespace heapscope::native
