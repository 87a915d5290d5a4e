// Lists the threads that began before an attach, from glibc's own list as a debugger does.
#pragma once

#include <pthread.h>

#include <optional>

#include "heapscope/base/address_range.h"
#include "heapscope/base/vector.h"

namespace heapscope::native {

struct ThreadStack {
    pthread_t id;
    /// It includes the guard pages.
    AddressRange range;
};

/// Lists the stacks that glibc has mapped for threads that are running or not yet joined. Returns
/// nothing if the list cannot be found or keeps changing, since the threads are not stopped.
std::optional<Vector<ThreadStack>> list_thread_stacks();

}  // namespace heapscope::native
