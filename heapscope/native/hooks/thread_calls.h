// Threads' stacks. The C library maps and unmaps them unseen, so a stack is counted from the start
// of its thread until that has been joined, or has ended and is detached.
#pragma once

namespace heapscope::native {

/// Call at the start, while there are keys left that need no allocation.
void follow_thread_ends();

}  // namespace heapscope::native
