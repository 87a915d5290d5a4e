#include "heapscope/native/counting/threads.h"

#include "heapscope/native/fences.h"
#include "heapscope/native/host/memory.h"
#include "heapscope/native/session.h"

namespace heapscope::native {
namespace {

/// The list only grows, by compare-and-swap. Its links are sequentially consistent, so a thread
/// that follows one sees a fully constructed `Thread`.
std::atomic<Thread*> first_thread = nullptr;

bool take_over(Thread& thread) {
    const int result = pthread_mutex_trylock(&thread.life);
    if (result == EOWNERDEAD) {
        pthread_mutex_consistent(&thread.life);
    }
    return result == 0 || result == EOWNERDEAD;
}

}  // namespace

Thread::Thread(std::uint32_t thread_number)
    : Member(*the_shared_recorder),
      number(thread_number),
      builder(the_recorder().frames(), the_settings->options) {
    pthread_mutexattr_t robust;
    pthread_mutexattr_init(&robust);
    pthread_mutexattr_setrobust(&robust, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_init(&life, &robust);
}

void Thread::renew() {
    std::destroy_at(&ledger);
    std::construct_at(&ledger, the_shared_recorder->commons());
    std::destroy_at(&builder);
    std::construct_at(&builder, the_recorder().frames(), the_settings->options);
    cache.clear();
    last_block = nullptr;
    seen_unloads = code_generation = 0;
    readable = {};
}

Thread& enrol_thread() {
    // Number 1 is kept for the main thread, which after an attach may not be the first to allocate.
    const bool may_be_first = !the_recorder().program().is_attached ||
                              std::cmp_equal(system_call(SYS_gettid), host::process_id());
    std::atomic<Thread*>* link = &first_thread;
    for (std::uint32_t number = 1;; ++number) {
        if (Thread* none = nullptr; link->load() == nullptr) {
            if (auto* fresh = create<Thread>(number); !link->compare_exchange_strong(none, fresh)) {
                fresh->~Thread();
                host::free_memory(fresh);
            }
        }
        Thread& thread = *link->load();
        if ((number > 1 || may_be_first) && take_over(thread)) {
            if (!std::exchange(thread.is_enrolled, true)) {
                the_shared_recorder->enrol(thread);
            }
            thread.is_resizing = false;
            thread.last_block = nullptr;
            thread.readable = {};
            return *(this_thread.state = &thread);
        }
        link = &thread.next;
    }
}

bool is_any_thread_resizing() {
    for (const Thread* thread = first_thread; thread != nullptr; thread = thread->next) {
        if (thread->is_resizing) {
            return true;
        }
    }
    return false;
}

bool wait_for_session_uses(std::uint64_t timeout_ns) {
    fence_all_threads();
    const std::uint64_t end_ns = monotonic_ns() + timeout_ns;
    // A use that begins later sees that the session is closed, so each count need be 0 only once.
    const auto falls_to_zero = [=](const std::atomic<int>& uses) {
        while (uses != 0) {
            if (monotonic_ns() >= end_ns) {
                return false;
            }
            nap(50);
        }
        return true;
    };
    bool are_gone = falls_to_zero(unenrolled_uses);
    for (const Thread* thread = first_thread; thread != nullptr; thread = thread->next) {
        are_gone = are_gone && falls_to_zero(thread->session_uses);
    }
    return are_gone;
}

void renew_threads() {
    for (Thread* thread = first_thread; thread != nullptr; thread = thread->next) {
        thread->renew();
        if (thread->is_enrolled) {
            the_shared_recorder->enrol(*thread);
        }
    }
}

void forget_threads() {
    first_thread = nullptr;
    this_thread.state = nullptr;
    unenrolled_uses = 0;
}

}  // namespace heapscope::native
