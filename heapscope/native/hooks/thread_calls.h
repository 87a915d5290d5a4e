// Threads' stacks. The C library maps and unmaps them unseen, so a stack is counted from the start
// of its thread until that has been joined, or has ended and is detached.
#pragma once

#include <pthread.h>

#include <cstdint>

#include "heapscope/base/address_range.h"

namespace heapscope::native {

/// Call this at the start, because only the first thread-specific keys work without allocating.
void follow_thread_ends();

/// Whether the program has ever asked the C library for a thread.
bool has_created_threads();

/// For a new session.
void forget_thread_stacks();

/// Returns the argument of the thread with this stack while only the profiler holds it, or else
/// null.
const void* argument_of_unstarted_thread(std::uintptr_t stack_pointer);

/// Adds the stack of a thread that began before an attach. It is removed when the thread is joined.
void note_preexisting_thread(pthread_t id, AddressRange stack);

}  // namespace heapscope::native
