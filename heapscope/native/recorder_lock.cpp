#include "heapscope/native/recorder_lock.h"

#include <linux/membarrier.h>

#include "heapscope/recorder/host.h"

namespace heapscope::native {
namespace {

/// Enough turns to have paid for the barrier that will end them.
constexpr std::uint32_t streak_of_a_favourite = 2048;
constexpr std::uint64_t never = UINT64_MAX;
constexpr int patience_seconds = 3;

void nap(long microseconds) {
    const timespec duration{0, microseconds * 1000};
    system_call(SYS_nanosleep, &duration, 0);
}

}  // namespace

void RecorderLock::reset() {
    favourite_ = nullptr;
    last_holder_ = nullptr;
    mutex_ = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
    has_barrier_ =
        system_call(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0, 0) == 0;
}

void RecorderLock::lock_and_count(Thread& thread) {
    thread.holds_as_favourite.store(false, std::memory_order_release);
    pthread_mutex_lock(&mutex_);
    dismiss_favourite(never);
    streak_ = std::exchange(last_holder_, &thread) == &thread ? streak_ + 1 : 0;
    if (streak_ >= streak_of_a_favourite && has_barrier_) {
        favourite_.store(&thread, std::memory_order_relaxed);
    }
}

void RecorderLock::lock() {
    before_locking();
    pthread_mutex_lock(&mutex_);
    dismiss_favourite(never);
}

void RecorderLock::unlock() {
    pthread_mutex_unlock(&mutex_);
    after_unlocking();
}

bool RecorderLock::try_lock_for_a_while() {
    if (this_thread.held_locks != 0) {
        return false;
    }
    timespec deadline{};
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += patience_seconds;
    before_locking();
    if (pthread_mutex_timedlock(&mutex_, &deadline) != 0) {
        after_unlocking();
        return false;
    }
    if (!dismiss_favourite(host::monotonic_us() + patience_seconds * std::uint64_t{1'000'000})) {
        unlock();
        return false;
    }
    return true;
}

bool RecorderLock::dismiss_favourite(std::uint64_t deadline_us) {
    Thread* favourite = favourite_.load(std::memory_order_relaxed);
    if (favourite == nullptr) {
        return true;
    }
    favourite_ = nullptr;
    // After the barrier, either the favourite sees that it is none, or we see that it is inside.
    if (favourite != this_thread.state &&
        system_call(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0) != 0) {
        // The program has put up a seccomp filter since. No store stays unseen for this long.
        has_barrier_ = false;
        nap(20'000);
    }
    while (favourite->holds_as_favourite.load(std::memory_order_acquire)) {
        if (host::monotonic_us() > deadline_us) {
            favourite_ = favourite;
            return false;
        }
        nap(20);
    }
    return true;
}

}  // namespace heapscope::native
