// Threads' stacks. The C library maps and unmaps them unseen, so a stack is counted from the start
// of its thread until that has been joined, or has ended and is detached.
#pragma once

#include <pthread.h>

#include <cstdint>

#include "heapscope/base/address_range.h"

namespace heapscope::native {

/// Call at the start, while there are keys left that need no allocation.
void follow_thread_ends();

/// For a new session.
void forget_thread_stacks();

/// What the thread with this stack was created with, while only the profiler has it; else null.
const void* argument_of_unstarted_thread(std::uintptr_t stack_pointer);

/// Adds the stack of a thread that began before an attach. It goes when the thread is joined.
void note_preexisting_thread(pthread_t id, AddressRange stack);

}  // namespace heapscope::native
