// Lists the threads that began before an attach, from glibc's own list as a debugger does.
#pragma once

#include <pthread.h>

#include <optional>

#include "heapscope/base/address_range.h"
#include "heapscope/base/vector.h"

namespace heapscope::native {

struct ThreadStack {
    pthread_t id;
    /// With its guard.
    AddressRange range;
};

/// Of the threads whose stacks glibc has mapped, and that run or are yet to be joined. Nothing if
/// the list cannot be found, or keeps changing. The threads may be running.
std::optional<Vector<ThreadStack>> list_thread_stacks();

}  // namespace heapscope::native
