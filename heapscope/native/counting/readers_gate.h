#pragma once

#include <atomic>

#include "heapscope/native/system.h"

namespace heapscope::native {

/// Keeps readers out while one writer works. A reader that is turned away takes the writers' own
/// lock instead. `pthread_rwlock_t` will not do: it spins past any deadline for a thread that a
/// signal has stopped in the middle of locking.
///
/// Each side writes its own variable and then reads the other's, so all accesses must be
/// sequentially consistent.
class ReadersGate {
public:
    bool try_enter() {
        ++readers_;
        if (is_closed_) {
            leave();
            return false;
        }
        return true;
    }

    void leave() { --readers_; }

    /// False if some reader is still inside after this time. Call `open` in either case.
    bool close(std::uint64_t timeout_ns = UINT64_MAX) {
        is_closed_ = true;
        for (const std::uint64_t begin_ns = monotonic_ns(); readers_ != 0; nap(20)) {
            if (monotonic_ns() - begin_ns > timeout_ns) {
                return false;
            }
        }
        return true;
    }

    void open() { is_closed_ = false; }

    /// For a forked child.
    void forget_readers() { readers_ = 0; }

private:
    std::atomic<std::uint32_t> readers_ = 0;
    std::atomic<bool> is_closed_ = false;
};

}  // namespace heapscope::native
