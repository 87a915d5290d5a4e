// Reference counts that make it safe to destroy a session while the program's threads run.
//
// A thread first raises its own count, and then checks whether there is a session. A detach first
// closes the session, and then waits for all counts to reach zero. As with the recorder's gate,
// `membarrier` replaces the fence that the threads would otherwise need.
#pragma once

#include "heapscope/native/counting/threads.h"

namespace heapscope::native {

/// If `is_counting()` or `owns_recorder()` is true while this object lives, the settings, the
/// recorder and the tables remain valid. Do not keep one across a call that may sleep for long, or
/// across an `exec` after `vfork`.
class SessionUse {
public:
    [[gnu::always_inline]] explicit SessionUse(bool is_needed = true)
        : thread_(is_needed ? this_thread.state : nullptr),
          is_unenrolled_(is_needed && thread_ == nullptr) {
        add<1>();
    }

    [[gnu::always_inline]] explicit SessionUse(Thread& thread) : thread_(&thread) { add<1>(); }

    [[gnu::always_inline]] ~SessionUse() { add<-1>(); }

    SessionUse(const SessionUse&) = delete;
    SessionUse& operator=(const SessionUse&) = delete;

private:
    template <int change>
    [[gnu::always_inline]] void add() const {
        // Leaving is a release, so that the session is freed only after this thread's accesses.
        // Entering is relaxed, because the detach supplies the fence.
        constexpr auto order = change < 0 ? std::memory_order_release : std::memory_order_relaxed;
        std::atomic_signal_fence(std::memory_order_seq_cst);
        if (thread_ != nullptr) [[likely]] {
            std::atomic<int>& uses = thread_->session_uses;
            uses.store(uses.load(std::memory_order_relaxed) + change, order);
        } else if (is_unenrolled_) {
            unenrolled_uses += change;
        }
        std::atomic_signal_fence(std::memory_order_seq_cst);
    }

    Thread* const thread_;
    const bool is_unenrolled_ = false;
};

}  // namespace heapscope::native
