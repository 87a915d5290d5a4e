#pragma once

#include <array>
#include <atomic>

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

}  // namespace heapscope::native
