#pragma once

#include <ctime>

#include "heapscope/native/threads.h"

namespace heapscope::native {

/// Lets one thread at a time into the recorder. Two atomic instructions would cost as much as the
/// allocation itself, so a thread that has had the lock to itself for a while becomes its
/// favourite, and passes with plain stores. Whoever comes next pays for the memory barrier.
class RecorderLock {
public:
    /// Also in a forked child.
    void reset();

    void lock(Thread& thread) {
        if (!enter_as_favourite(thread)) [[unlikely]] {
            lock_and_count(thread);
        }
    }

    void unlock(Thread& thread) {
        if (thread.holds_as_favourite.load(std::memory_order_relaxed)) [[likely]] {
            leave_as_favourite(thread);
        } else {
            unlock();
        }
    }

    /// Gives the result of `work()` under the lock, or false for a thread that is not the
    /// favourite.
    template <typename Work>
    [[gnu::always_inline]] bool run_if_favourite(Work work) {
        Thread* thread = this_thread.state;
        if (thread == nullptr) [[unlikely]] {
            return false;
        }
        bool result = false;
        if (enter_as_favourite(*thread)) [[likely]] {
            result = work();
        }
        leave_as_favourite(*thread);
        return result;
    }

    /// For rare events.
    void lock();
    void unlock();
    /// For the end of the process, which may come in a signal handler and must not hang.
    bool try_lock_for_a_while();

private:
    bool enter_as_favourite(Thread& thread) {
        before_locking();
        thread.holds_as_favourite.store(true, std::memory_order_relaxed);
        std::atomic_signal_fence(std::memory_order_seq_cst);
        return favourite_.load(std::memory_order_acquire) == &thread;
    }

    static void leave_as_favourite(Thread& thread) {
        thread.holds_as_favourite.store(false, std::memory_order_release);
        after_unlocking();
    }

    void lock_and_count(Thread& thread);
    bool dismiss_favourite(std::uint64_t deadline_us);

    std::atomic<Thread*> favourite_ = nullptr;
    bool has_barrier_ = false;
    alignas(64) pthread_mutex_t mutex_{};
    const Thread* last_holder_ = nullptr;
    std::uint32_t streak_ = 0;
};

inline constinit RecorderLock the_lock;

/// Holds the lock for a thread of the program.
class Holding {
public:
    explicit Holding(Thread& thread) : thread_(thread) { the_lock.lock(thread); }
    ~Holding() { the_lock.unlock(thread_); }
    Holding(const Holding&) = delete;
    Holding& operator=(const Holding&) = delete;

private:
    Thread& thread_;
};

/// Holds the lock for anyone.
class Visiting {
public:
    Visiting() { the_lock.lock(); }
    ~Visiting() { the_lock.unlock(); }
    Visiting(const Visiting&) = delete;
    Visiting& operator=(const Visiting&) = delete;
};

}  // namespace heapscope::native
