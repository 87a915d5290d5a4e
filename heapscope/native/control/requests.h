#pragma once

#include <array>
#include <atomic>

#include "heapscope/native/system.h"

namespace heapscope::native {

/// The requests of signal handlers that have interrupted their own thread inside the recorder. They
/// wait until it leaves.
struct DeferredRequests {
    struct Request {
        unsigned long code;
        /// A copy, as the handler's stack will be gone.
        std::array<char, 248> name;
    };

    std::array<Request, 16> requests{};
    std::atomic<unsigned> count = 0;
    bool is_being_served = false;
};

void serve_deferred_requests();

/// Serves a request of <valgrind/heapscope.h>. The program's macros and the triggers call it.
HS_EXPORT unsigned long heapscope_native_request(unsigned long code, const void* argument);

}  // namespace heapscope::native
