// Blocks that only local variables hold. Each has a size of its own, by which the tests know it.
#include <pthread.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "local_holders.h"
#include "scenario.h"

#define APART __attribute__((noinline))

static APART void* take(size_t bytes) {
    return keep(malloc(bytes));
}

/// Has every register that calls preserve saved in its frame.
static APART void inspect() {
#if defined(__x86_64__)
    asm volatile(
        "xor %%ebx, %%ebx; xor %%r12d, %%r12d; xor %%r13d, %%r13d; xor %%r14d, %%r14d;"
        "xor %%r15d, %%r15d"
        :
        :
        : "rbx", "r12", "r13", "r14", "r15");
#endif
    VALGRIND_INSPECT_HEAP;
}

struct Pair {
    void* first;
    void* second;
};
using Table = const std::array<Pair, 3>;

static inline __attribute__((always_inline)) void inlined() {
    void* in_inlined = take(1001);
    inspect();
    free(in_inlined);
}

static APART void with_parameter(void* parameter) {
    for (volatile int round = 0; round < 1; round = round + 1) {
        void* in_block = take(1002);
        inlined();
        free(in_block);
    }
    free(parameter);
}

static APART void with_aggregates() {
    Table table{{{}, {}, {nullptr, take(1003)}}};
    void* grid[2][3] = {};
    grid[1][2] = take(1004);
    keep(const_cast<Pair*>(table.data()));
    keep(grid);
    const Pair in_pieces{take(1005), take(1006)};
    with_parameter(take(1007));
    free(in_pieces.first);
    free(in_pieces.second);
    free(table[2].second);
    free(grid[1][2]);
}

static APART void with_class() {
    app::Solver solver;
    solver.work = take(1008);
    keep(&solver);
    char& reference = *static_cast<char*>(take(1009));
    with_aggregates();
    free(&reference);
}

static void kinds() {
    void* plain = take(1010);
    with_class();
    free(plain);
}

static APART void call(void (*function)(void*), void* argument) {
    function(keep(argument));
    keep(nullptr);
}

static void lambda() {
    auto task = [captured = take(1011)] {
        inspect();
        free(captured);
    };
    call([](void* closure) { (*static_cast<decltype(task)*>(closure))(); }, &task);
}

/// With optimisation, the two arrays share their memory.
static void shared_memory() {
    {
        void* earlier[8] = {take(1012)};
        keep(earlier);
        inspect();
        free(earlier[0]);
    }
    void* later[8] = {};
    keep(later);
}

static pthread_barrier_t barrier;

static void* worker(void* /*argument*/) {
    pthread_setname_np(pthread_self(), "worker");
    void* of_worker = take(1013);
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
    free(of_worker);
    return nullptr;
}

static pthread_t start_worker() {
    pthread_t thread{};
    pthread_barrier_init(&barrier, nullptr, 2);
    pthread_create(&thread, nullptr, worker, nullptr);
    pthread_barrier_wait(&barrier);
    return thread;
}

static void other_thread() {
    const pthread_t thread = start_worker();
    inspect();
    pthread_barrier_wait(&barrier);
    pthread_join(thread, nullptr);
}

static void exit_early() {
    start_worker();
    void* of_leaver = take(1014);
    void (*volatile leave)(int) = exit;
    leave(0);
    free(of_leaver);
}

static void killed() {
    start_worker();
    void* of_victim = take(1020);
    raise(SIGTERM);
    free(of_victim);
}

static void faulted() {
    start_worker();
    void* of_culprit = take(1021);
    *static_cast<volatile int*>(keep(nullptr)) = 0;
    free(of_culprit);
}

static void handler(int /*signal*/) {
    void* in_handler = take(1015);
    inspect();
    free(in_handler);
}

static APART void interrupted(int flags) {
    struct sigaction action {};
    action.sa_handler = handler;
    action.sa_flags = flags;
    sigaction(SIGUSR1, &action, nullptr);
    void* below_handler = take(1016);
    raise(SIGUSR1);
    free(below_handler);
}

static void in_signal() {
    interrupted(0);
}

/// Full of garbage.
static stack_t map_stack() {
    constexpr size_t bytes = 1 << 18;
    void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return {memset(memory, 0x55, bytes), 0, bytes};
}

static void on_signal_stack() {
    const stack_t stack = map_stack();
    sigaltstack(&stack, nullptr);
    interrupted(SA_ONSTACK);
}

static void coroutine() {
    static ucontext_t inner;
    static ucontext_t outer;
    getcontext(&inner);
    inner.uc_stack = map_stack();
    inner.uc_link = &outer;
    makecontext(
        &inner, [] { handler(0); }, 0);
    swapcontext(&outer, &inner);
}

static APART void descend(int levels) {
    levels > 0 ? descend(levels - 1) : inspect();
    keep(nullptr);
}

static void deep() {
    void* far_out = take(1017);
    descend(10'000);
    free(far_out);
}

extern "C" APART void step(void* argument) {
    keep(argument);
}

static void triggered() {
    void* at_trigger = take(1018);
    for (int number = 0; number < 5; ++number) {
        step(nullptr);
        usleep(1);
    }
    free(at_trigger);
}

static void replaced() {
    void* unnamed = take(1019);
    REQUIRE(rename(scenario_arguments[2], scenario_arguments[0]) == 0);
    inspect();
    free(unnamed);
}

SCENARIOS_MAIN(SCENARIO(kinds), SCENARIO(lambda), SCENARIO(shared_memory), SCENARIO(other_thread),
               SCENARIO(exit_early), SCENARIO(killed), SCENARIO(faulted), SCENARIO(in_signal),
               SCENARIO(on_signal_stack), SCENARIO(coroutine), SCENARIO(deep), SCENARIO(triggered),
               SCENARIO(replaced))
