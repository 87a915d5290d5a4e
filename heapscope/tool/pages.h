// --pages-as-heap: mapped pages are the blocks.
#pragma once

#include "heapscope/tool/valgrind.h"

namespace heapscope::tool {

/// Follows the start-up mappings, `brk` and `mremap`, and leaves the program its own `malloc`.
void start_counting_pages();

void pages_mapped(Addr address, SizeT bytes);
void pages_unmapped(Addr address, SizeT bytes);

}  // namespace heapscope::tool
