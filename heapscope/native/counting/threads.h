#pragma once

#include <pthread.h>

#include "heapscope/native/context.h"
#include "heapscope/native/control/requests.h"
#include "heapscope/native/counting/shared_recorder.h"
#include "heapscope/native/system.h"
#include "heapscope/recorder/stacks/stack_cache.h"

namespace heapscope::native {

/// The profiler's state for one thread. As under Valgrind, a later thread reuses it and its number.
struct Thread : SharedRecorder::Member {
    explicit Thread(std::uint32_t thread_number);

    /// Forgets all that belongs to an earlier session.
    void renew();

    std::uint32_t number;
    bool is_enrolled = false;
    /// See `SessionUse`.
    std::atomic<int> session_uses = 0;
    /// The block that the thread is resizing is in no table, so a scan for pointers must wait.
    std::atomic<bool> is_resizing = false;
    const void* last_block = nullptr;

    /// A copy of the caller's frame pointer, at a fixed address so that the stack cache can read
    /// it.
    std::uintptr_t frame_pointer = 0;
    std::uint64_t seen_unloads = 0;
    recorder::StackCache cache;
    std::uint64_t code_generation = 0;
    recorder::StackBuilder builder;
    Vector<recorder::StackCache::Read> reads;
    ReadablePages readable;
    DeferredRequests deferred;

    /// The thread holds this robust mutex for life, and the kernel marks it when the thread is
    /// gone. A destructor would run too early, since threads allocate and free after their last
    /// one.
    pthread_mutex_t life{};
    std::atomic<Thread*> next = nullptr;
};

Thread& enrol_thread();

inline Thread& current_thread() {
    Thread* known = this_thread.state;
    return known != nullptr ? *known : enrol_thread();
}

/// True in a signal handler that has interrupted what others may be waiting for.
inline bool holds_lock() {
    return SharedRecorder::holds_lock(this_thread.state);
}

/// Call it while the other threads are at rest.
bool is_any_thread_resizing();

/// The same as `Thread::session_uses`, for the threads that have no state.
inline constinit std::atomic<int> unenrolled_uses = 0;

/// Call once the session is closed. False if a thread still uses it after so long.
bool wait_for_session_uses(std::uint64_t timeout_ns);

/// Makes the threads of earlier sessions members of a new one, which must not count yet.
void renew_threads();

/// Call this in a forked child. It abandons all thread states, since the other threads may have
/// been changing theirs.
void forget_threads();

}  // namespace heapscope::native
