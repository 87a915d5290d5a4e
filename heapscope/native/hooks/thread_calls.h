// Threads' stacks. The C library maps and unmaps them unseen, so a stack is counted from the start
// of its thread until that has been joined, or has ended and is detached.
#pragma once

#include <cstdint>

namespace heapscope::native {

/// Call at the start, while there are keys left that need no allocation.
void follow_thread_ends();

/// For a new session.
void forget_thread_stacks();

/// What the thread with this stack was created with, while only the profiler has it; else null.
const void* argument_of_unstarted_thread(std::uintptr_t stack_pointer);

}  // namespace heapscope::native
