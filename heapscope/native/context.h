// Per-thread state that tells whether the thread is inside the profiler, and which locks it holds.
// Only the thread and its own signal handlers use it, so compiler fences are enough to order it.
#pragma once

#include <atomic>
#include <cstdint>
#include <utility>

namespace heapscope::native {

struct Thread;

/// Who is behind a call of an allocation function.
enum class Context : std::uint8_t {
    program,
    /// The allocator itself, or a signal handler that interrupted it or the profiler: not counted.
    nested,
    /// The C library, for the profiler: not counted, and kept out of the program's heap.
    set_up,
};

struct ThisThread {
    Context context = Context::program;
    std::uint8_t held_locks = 0;
    /// A fatal signal that came while a lock was held.
    std::uint8_t deferred_signal = 0;
    /// That signal, or a signal handler's request, is waiting for the locks to be released.
    bool has_deferred = false;
    /// The number of `LeafLock`s held. The last one to be released restores `signal_mask`.
    std::uint8_t held_leaf_locks = 0;
    Thread* state = nullptr;
    std::uint64_t signal_mask = 0;
};

// Any other TLS model could call the loader, which allocates.
[[gnu::tls_model("initial-exec")]] inline constinit thread_local ThisThread this_thread;

/// Returns false in a signal handler that has interrupted the profiler, where locking would
/// deadlock.
inline bool is_outside_profiler() {
    return this_thread.context == Context::program && this_thread.held_locks == 0;
}

class InContext {
public:
    explicit InContext(Context context) : earlier_(std::exchange(this_thread.context, context)) {
        std::atomic_signal_fence(std::memory_order_seq_cst);
    }
    ~InContext() {
        std::atomic_signal_fence(std::memory_order_seq_cst);
        this_thread.context = earlier_;
    }
    InContext(const InContext&) = delete;
    InContext& operator=(const InContext&) = delete;

private:
    Context earlier_;
};

/// A cheaper `InContext(Context::nested)`, for where the context is known to be the program's.
struct LeavingProgram {
    LeavingProgram() {
        this_thread.context = Context::nested;
        std::atomic_signal_fence(std::memory_order_seq_cst);
        // A signal handler puts the context back, so the compiler may drop later tests of it.
        if (this_thread.context != Context::nested) {
            __builtin_unreachable();
        }
    }
    ~LeavingProgram() {
        std::atomic_signal_fence(std::memory_order_seq_cst);
        this_thread.context = Context::program;
    }
    LeavingProgram(const LeavingProgram&) = delete;
    LeavingProgram& operator=(const LeavingProgram&) = delete;
};

/// Serves the requests and the fatal signal that were deferred, unless a lock is still held.
void catch_up_with_handlers();

inline void catch_up_if_due() {
    std::atomic_signal_fence(std::memory_order_seq_cst);
    if (this_thread.has_deferred) [[unlikely]] {
        catch_up_with_handlers();
    }
}

/// Call these around every lock that finishing the files needs. A fatal signal that arrives in
/// between is then deferred, since its handler would deadlock.
inline void before_locking() {
    ++this_thread.held_locks;
    std::atomic_signal_fence(std::memory_order_seq_cst);
}

inline void after_unlocking() {
    std::atomic_signal_fence(std::memory_order_seq_cst);
    --this_thread.held_locks;
    catch_up_if_due();
}

}  // namespace heapscope::native
