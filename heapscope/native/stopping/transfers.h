#pragma once

#include <sys/uio.h>

#include <optional>

#include "heapscope/base/vector.h"
#include "heapscope/native/stopping/system_calls.h"

namespace heapscope::native {

/// A `writev`, `sendmsg` or `recvmsg`.
struct Transfer {
    long number;
    std::uintptr_t flags;
    Vector<iovec> pieces;
};

/// What a call that gave `result` would have gone on to move, had its thread not been stopped.
std::optional<Transfer> rest_of_transfer(const SystemCall& call, long result,
                                         const CallOwner& owner);

}  // namespace heapscope::native
