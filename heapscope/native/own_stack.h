#pragma once

#include <pthread.h>
#include <ucontext.h>

#include <array>
#include <csignal>
#include <cstddef>

namespace heapscope::native {

/// Runs deep work off the program's stack, which may be a coroutine's or a signal handler's few
/// pages. Each size is one stack, for one thread at a time.
template <std::size_t bytes>
class OwnStack {
public:
    template <typename Work>
    static void run(const Work& work) {
        sigset_t all;
        sigset_t earlier;
        sigfillset(&all);
        pthread_sigmask(SIG_SETMASK, &all, &earlier);
        work_ = &work;
        getcontext(&worker_);
        worker_.uc_stack = {.ss_sp = stack_.data(), .ss_size = stack_.size()};
        worker_.uc_link = &caller_;
        makecontext(&worker_, start<Work>, 0);
        swapcontext(&caller_, &worker_);
        pthread_sigmask(SIG_SETMASK, &earlier, nullptr);
    }

private:
    /// The program may trap on floating-point exceptions. The switch back restores its state.
    template <typename Work>
    static void start() {
#if defined(__x86_64__)
        constexpr unsigned all_masked = 0x1f80;
        __builtin_ia32_ldmxcsr(all_masked);
#elif defined(__aarch64__)
        asm volatile("msr fpcr, xzr");
#endif
        (*static_cast<const Work*>(work_))();
    }

    alignas(16) static inline std::array<std::byte, bytes> stack_;
    static inline ucontext_t caller_;
    static inline ucontext_t worker_;
    static inline const void* work_ = nullptr;
};

}  // namespace heapscope::native
