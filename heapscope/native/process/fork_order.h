// Makes the profiler's fork handlers the innermost ones in a process that is already running.
//
// The profiler must take its locks after all other handlers have taken theirs, since another thread
// may allocate while it holds one of those. The C library calls them in the reverse order of their
// registration, and has no way to register one as the first. So the first entry of its list is
// made to call the profiler's handlers as well as its own.
#pragma once

#include "heapscope/protocol/attach.h"

namespace heapscope::native {

using protocol::ForkHandlers;

/// Searches the C library's data for the list that contains `registered`. Returns whether it was
/// found.
bool find_fork_handlers(const ForkHandlers& registered, const ForkHandlers& innermost);

/// Call from the registered entry before each fork, since the first entry goes when its library is
/// unloaded. Returns true if the registered one is the first, which then has to call `innermost`.
bool keep_fork_handlers_innermost();

}  // namespace heapscope::native
