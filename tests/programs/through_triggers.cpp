// What must pass through a patched function unharmed, on amd64. Each scenario calls `step` or a
// function whose name begins so.
#include <dlfcn.h>
#include <execinfo.h>
#include <immintrin.h>
#include <pthread.h>
#include <sys/prctl.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdint>
#include <iostream>
#include <string>
#include <thread>
#include <vector>

#include "scenario.h"

#define APART extern "C" __attribute__((noinline))

APART void step() {
    keep(nullptr);
}

// The caller counts on every register, as GCC's -fipa-ra does for a function that it can see.
asm(R"(
    .pushsection .text
    .p2align 4
    .type step_of_nothing, @function
step_of_nothing:
    ret
    .size step_of_nothing, 1
    .p2align 4
    .type pass_registers, @function
pass_registers:
    .irp name, rbx, rbp, r12, r13, r14, r15, rdi
    push %\name
    .endr
    .set value, 0
    .irp name, rax, rbx, rcx, rdx, rsi, rdi, rbp, r8, r9, r10, r11, r12, r13, r14, r15
    .set value, value + 1
    mov $value, %\name
    .endr
    stc
    call step_of_nothing
    xchg %rax, (%rsp)
    .set offset, 0
    .irp name, rbx, rcx, rdx, rsi, rdi, rbp, r8, r9, r10, r11, r12, r13, r14, r15
    .set offset, offset + 8
    mov %\name, offset(%rax)
    .endr
    popq (%rax)
    setc %al
    .irp name, r15, r14, r13, r12, rbp, rbx
    pop %\name
    .endr
    ret
    .size pass_registers, . - pass_registers

    .p2align 4
    .type step_by_call, @function
step_by_call:
    .cfi_startproc
    push %rbx
    .cfi_def_cfa_offset 16
    .cfi_offset %rbx, -16
    call *%rdi
    pop %rbx
    .cfi_def_cfa_offset 8
    ret
    .cfi_endproc
    .size step_by_call, . - step_by_call
    .popsection
)");
extern "C" bool pass_registers(std::uint64_t* values);
/// Its call is among the instructions that a jump displaces.
extern "C" void step_by_call(void (*callee)());

static void registers() {
    std::array<std::uint64_t, 15> values{};
    errno = EDOM;
    REQUIRE(pass_registers(values.data()));
    REQUIRE(errno == EDOM);
    for (std::size_t i = 0; i < values.size(); ++i) {
        REQUIRE(values[i] == i + 1);
    }
}

APART __attribute__((target("avx"))) __m256d step_with_vectors(__m256d a, __m256d b, __m256d c) {
    return a * b + c;
}

__attribute__((target("avx"))) static void vectors() {
    volatile double one = 1;
    const __m256d a = _mm256_set_pd(4 * one, 3 * one, 2 * one, one);
    const __m256d sum = step_with_vectors(a, a + a, a);
    REQUIRE(sum[0] == 3 && sum[1] == 10 && sum[2] == 21 && sum[3] == 36);
}

static void floating_point_state() {
    const unsigned toward_zero_and_trapping = 0x6000;
    const unsigned before = _mm_getcsr();
    long double kept = 1.25L;
    _mm_setcsr(toward_zero_and_trapping);
    asm volatile("sub $128, %%rsp; call step_of_nothing; add $128, %%rsp" : "+t"(kept));
    const unsigned after = _mm_getcsr();
    _mm_setcsr(before);
    REQUIRE(after == toward_zero_and_trapping && kept == 1.25L);
}

static void exception() {
    try {
        step_by_call([] { throw 42; });
        REQUIRE(false);
    } catch (int thrown) {
        REQUIRE(thrown == 42);
    }
}

static void stack_trace() {
    step_by_call([] {
        std::array<void*, 16> frames{};
        REQUIRE(backtrace(frames.data(), frames.size()) >= 4);
        REQUIRE(frames[1] == reinterpret_cast<char*>(step_by_call) + 3);
        keep(malloc(1234));
    });
}

static void cancellation() {
    static bool is_cleaned_up = false;
    struct CleanUp {
        ~CleanUp() { is_cleaned_up = true; }
    };
    pthread_t thread{};
    const auto work = [](void*) -> void* {
        const CleanUp clean_up;
        pthread_cancel(pthread_self());
        step_by_call(pthread_testcancel);
        return nullptr;
    };
    void* result = nullptr;
    REQUIRE(pthread_create(&thread, nullptr, work, nullptr) == 0);
    REQUIRE(pthread_join(thread, &result) == 0 && result == PTHREAD_CANCELED && is_cleaned_up);
}

static void small_stack() {
    constexpr std::size_t usable = 12 << 10;
    static std::array<char, 4 * usable> memory;
    ucontext_t caller;
    ucontext_t coroutine;
    getcontext(&coroutine);
    coroutine.uc_stack = {memory.end() - usable, 0, usable};
    coroutine.uc_link = &caller;
    makecontext(&coroutine, step, 0);
    swapcontext(&caller, &coroutine);
    for (std::size_t i = 0; i < memory.size() - usable; ++i) {
        REQUIRE(memory[i] == 0);
    }
}

/// Most of the signals arrive inside the allocator or the profiler.
static void signals() {
    static volatile sig_atomic_t count = 0;
    static const itimerval soon{{}, {0, 200}};
    signal(SIGALRM, [](int) {
        step();
        count = count + 1;
    });
    while (count < 200) {
        const int before = count;
        setitimer(ITIMER_REAL, &soon, nullptr);
        while (count == before) {
            free(keep(malloc(100)));
        }
    }
}

static void threads() {
    std::vector<std::thread> workers(4);
    for (std::thread& worker : workers) {
        worker = std::thread([] {
            for (int i = 0; i < 50; ++i) {
                step();
                free(keep(malloc(100)));
            }
        });
    }
    for (std::thread& worker : workers) {
        worker.join();
    }
}

static void forks() {
    step();
    if (fork() == 0) {
        step();
        step();
        exit(0);
    }
    int status = -1;
    REQUIRE(wait(&status) > 0 && status == 0);
}

static void use_plugin(const char* path) {
    void* plugin = dlopen(path, RTLD_NOW);
    REQUIRE(plugin != nullptr);
    reinterpret_cast<void (*)()>(dlsym(plugin, "plugin_entry"))();
    dlclose(plugin);
}

static void plugins() {
    for (char** path = scenario_arguments + 2; *path != nullptr; ++path) {
        use_plugin(*path);
    }
}

APART void step_of_answer(const char* answer) {
    puts(answer);
    fflush(stdout);
}

static void plugins_by_input() {
    for (std::string path; std::getline(std::cin, path);) {
        if (!path.empty()) {
            use_plugin(path.c_str());
        }
        step_of_answer("done");
    }
}

/// As systemd's MemoryDenyWriteExecute does. It exits with 77 if the kernel is too old for that.
static void plugins_without_writable_code() {
    constexpr int set_mdwe = 65;
    if (prctl(set_mdwe, 1, 0, 0, 0) != 0) {
        exit(77);
    }
    plugins();
}

/// The profiler calls these functions too.
static void c_library() {
    pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    for (int i = 0; i < 1000; ++i) {
        free(keep(malloc(100)));
        if (i % 100 == 0) {
            pthread_mutex_lock(&mutex);
            pthread_mutex_unlock(&mutex);
            pthread_setcancelstate(PTHREAD_CANCEL_ENABLE, nullptr);
        }
    }
}

APART long step_of_sum(long sum, long term) {
    for (long left = term % 4; left > 0; --left) {
        sum += reinterpret_cast<long>(keep(reinterpret_cast<void*>(left)));
    }
    return sum;
}

/// Threads call the functions without a pause, until the input ends. It answers each line.
static void hot_threads() {
    std::atomic<bool> is_over = false;
    std::atomic<long> rounds = 0;
    std::vector<std::thread> workers(3);
    for (std::thread& worker : workers) {
        worker = std::thread([&] {
            while (!is_over) {
                long sum = 0;
                for (long term = 0; term < 8; ++term) {
                    sum = step_of_sum(sum, term);
                    step_by_call(step);
                }
                REQUIRE(sum == 20);
                registers();
                ++rounds;
            }
        });
    }
    for (std::string line; std::getline(std::cin, line);) {
        for (const long before = rounds; rounds < before + 10;) {
            usleep(100);
        }
        step_of_answer("running");
    }
    is_over = true;
    for (std::thread& worker : workers) {
        worker.join();
    }
}

APART void step_with_block(void* block) {
    free(block);
}

static void only_in_register() {
    for (int i = 0; i < 5; ++i) {
        step_with_block(malloc(4321));
    }
}

SCENARIOS_MAIN(SCENARIO(registers), SCENARIO(vectors), SCENARIO(floating_point_state),
               SCENARIO(exception), SCENARIO(stack_trace), SCENARIO(cancellation),
               SCENARIO(small_stack), SCENARIO(signals), SCENARIO(threads), SCENARIO(forks),
               SCENARIO(plugins), SCENARIO(plugins_by_input),
               SCENARIO(plugins_without_writable_code), SCENARIO(hot_threads), SCENARIO(c_library),
               SCENARIO(only_in_register))
