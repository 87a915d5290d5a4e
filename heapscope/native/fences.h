// Memory barriers that the acquire and release orders cannot express.
#pragma once

#include <linux/membarrier.h>

#include <atomic>

#include "heapscope/native/system.h"

namespace heapscope::native {

/// Call once in each process before `fence_all_threads`. Returns false if the system refuses.
inline bool enable_fence_of_all_threads() {
    return system_call(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0, 0) == 0;
}

/// Runs a full fence on every thread of the process. A thread on the allocation path therefore
/// needs only a compiler fence to order a store before a load.
///
/// If the system refuses, as under a seccomp filter, this returns false. It has then slept for far
/// longer than any processor takes to make a store visible, which serves the same purpose.
inline bool fence_all_threads() {
    if (system_call(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0) == 0) {
        return true;
    }
    nap(20'000);
    return false;
}

/// Orders an earlier read-modify-write, such as the unlocking of a mutex, before later loads. On
/// amd64 that instruction is a full fence already. ThreadSanitizer does not support fences.
inline void fence_after_read_modify_write() {
#if defined(__x86_64__) || defined(__SANITIZE_THREAD__)
    std::atomic_signal_fence(std::memory_order_seq_cst);
#else
    std::atomic_thread_fence(std::memory_order_seq_cst);
#endif
}

}  // namespace heapscope::native
