#pragma once

#include <pthread.h>

#include "heapscope/native/context.h"
#include "heapscope/native/system.h"

namespace heapscope::native {

/// A lock under which no other lock of the recorder is taken, for the short work that the wrappers
/// of `mmap` and similar calls do. It blocks signals, because a handler may make those calls too,
/// and a garbage collector makes them while its signal has suspended the other threads.
class LeafLock {
public:
    void lock() {
        if (this_thread.held_leaf_locks == 0) {
            system_call(SYS_rt_sigprocmask, SIG_BLOCK, &asynchronous_signals,
                        &this_thread.signal_mask, sizeof asynchronous_signals);
        }
        ++this_thread.held_leaf_locks;
        before_locking();
        pthread_mutex_lock(&mutex_);
    }

    void unlock() {
        pthread_mutex_unlock(&mutex_);
        if (--this_thread.held_leaf_locks == 0) {
            const std::uint64_t mask = this_thread.signal_mask;
            system_call(SYS_rt_sigprocmask, SIG_SETMASK, &mask, 0, sizeof mask);
        }
        after_unlocking();
    }

private:
    /// A fault whose signal is blocked would end the process.
    static constexpr std::uint64_t asynchronous_signals =
        ~(std::uint64_t{1 << SIGSEGV | 1 << SIGBUS | 1 << SIGILL | 1 << SIGFPE | 1 << SIGTRAP |
                        1U << SIGSYS} >>
          1);

    pthread_mutex_t mutex_ = PTHREAD_MUTEX_INITIALIZER;
};

}  // namespace heapscope::native
