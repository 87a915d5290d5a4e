#include "heapscope/native/threads.h"

#include "heapscope/native/memory.h"
#include "heapscope/native/session.h"

namespace heapscope::native {
namespace {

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

Thread& enrol_thread() {
    std::atomic<Thread*>* link = &first_thread;
    for (std::uint32_t number = 1;; ++number) {
        if (Thread* none = nullptr; link->load() == nullptr) {
            if (auto* fresh = create<Thread>(number); !link->compare_exchange_strong(none, fresh)) {
                fresh->~Thread();
                host::free_memory(fresh);
            }
        }
        Thread& thread = *link->load();
        if (take_over(thread)) {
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

void forget_threads() {
    first_thread = nullptr;
    this_thread.state = nullptr;
    the_shared_recorder->forget_members();
}

}  // namespace heapscope::native
