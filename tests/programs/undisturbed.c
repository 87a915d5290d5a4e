/* What a preloaded profiler could change. Each scenario prints what it sees. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <fenv.h>
#include <malloc.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include "scenario.h"

static void creep(void) {
    keep(malloc(70));
    VALGRIND_TAKE_DETAILED_SNAPSHOT;
}

static void heap_layout(void) {
    const char* first = malloc(1);
    for (size_t size = 1; size < 5000; size *= 3) {
        const char* block = malloc(size);
        printf("%td ", block - first);
    }
    printf("%zu\n", mallinfo2().uordblks);
}

static void error_numbers(void) {
    printf("%d %s ", errno, dlerror());
    errno = EDOM;
    creep();
    free(realloc(keep(calloc(1, 1)), 100));
    printf("%d ", errno);
    keep(malloc((size_t)keep((void*)-4096)));
    printf("%d\n", errno);
}

static void floating_point_flags(void) {
    feenableexcept(FE_ALL_EXCEPT);
    free(keep(malloc(1234)));
    creep();
    printf("%d\n", fetestexcept(FE_ALL_EXCEPT));
}

static void visible_libraries(void) {
    const char* symbols[] = {"_Unwind_Resume", "unw_backtrace", "dwarf_begin", "__cxa_throw"};
    for (size_t i = 0; i < sizeof symbols / sizeof symbols[0]; ++i) {
        printf("%p ", dlsym(RTLD_DEFAULT, symbols[i]));
    }
    printf("%p\n", dlopen("libz.so.1", RTLD_NOW | RTLD_NOLOAD));
}

static void descriptors(void) {
    creep();
    const int own = open("own", O_WRONLY | O_CREAT, 0666);
    int taken = 0;
    /* The profiler's descriptors are below the limit that the process started with. */
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    const int end = (int)limit.rlim_cur;
    limit.rlim_cur += 64;
    REQUIRE(setrlimit(RLIMIT_NOFILE, &limit) == 0);
    for (int file = own + 1; file < end; ++file) {
        REQUIRE(fcntl(file, F_GETFD) < 0);
    }
    for (int file = own + 1; file < end; ++file) {
        taken += dup2(own, file) == file;
    }
    creep();
    closefrom(own + 1);
    REQUIRE(close(end - 1) != 0 && errno == EBADF && dup(own) == own + 1);
    syscall(SYS_close_range, own + 2, ~0U, 0);
    creep();
    struct stat status;
    REQUIRE(fstat(own, &status) == 0);
    printf("%d %d %ld\n", own, taken, (long)status.st_size);
}

static volatile sig_atomic_t caught;

static void on_signal(int number) {
    caught = number;
}

static void signal_actions(void) {
    for (int number = 1; number < 32; ++number) {
        struct sigaction action;
        sigaction(number, NULL, &action);
        printf("%p ", (void*)action.sa_handler);
    }
    printf("%d ", signal(SIGTERM, on_signal) == SIG_DFL);
    raise(SIGTERM);
    printf("%d %d ", caught, signal(SIGTERM, SIG_DFL) == on_signal);

    /* A thread that did not block it would die of it. */
    sigset_t awaited;
    int number = 0;
    sigemptyset(&awaited);
    sigaddset(&awaited, SIGUSR1);
    sigprocmask(SIG_BLOCK, &awaited, NULL);
    kill(getpid(), SIGUSR1);
    sigwait(&awaited, &number);
    printf("%d %d\n", number, wait(NULL) < 0 && errno == ECHILD);
}

static void* outlive_main(void* argument) {
    usleep(200000);
    creep();
    puts("after main");
    return argument;
}

static void main_thread_exits(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, outlive_main, NULL);
    pthread_exit(NULL);
}

static void user_namespace(void) {
    printf("%d\n", unshare(CLONE_NEWUSER) == 0 ? 0 : errno);
}

static void many_changes_of_user(void) {
    const size_t before = mallinfo2().uordblks;
    for (int round = 0; round < 1000; ++round) {
        REQUIRE(seteuid(geteuid()) == 0);
    }
    printf("%zu\n", mallinfo2().uordblks - before);
}

static void small_stack(void) {
    static char memory[1 << 16];
    enum { stack_bytes = 8192, guard_bytes = sizeof memory - stack_bytes };
    ucontext_t caller;
    ucontext_t coroutine;
    getcontext(&coroutine);
    coroutine.uc_stack = (stack_t){memory + guard_bytes, 0, stack_bytes};
    coroutine.uc_link = &caller;
    makecontext(&coroutine, creep, 0);
    swapcontext(&caller, &coroutine);
    printf("%d\n", memcmp(memory, memory + 1, guard_bytes - 1));
}

static void exit_at_once(int number) {
    _exit(number == SIGUSR1 ? 0 : 1);
}

static void creep_deeply(int depth) {
    depth == 0 ? creep() : creep_deeply(depth - 1);
    keep(NULL);
}

static void exits_on_a_small_signal_stack(void) {
    enum { page = 4096 };
    const size_t bytes = (size_t)sysconf(_SC_MINSIGSTKSZ) + page;
    char* guard =
        mmap(NULL, page + bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(mprotect(guard, page, PROT_NONE) == 0);
    REQUIRE(sigaltstack(&(stack_t){guard + page, 0, bytes}, NULL) == 0);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = exit_at_once, .sa_flags = SA_ONSTACK},
              NULL);
    creep_deeply(28);
    puts("raising");
    fflush(stdout);
    raise(SIGUSR1);
}

__attribute__((noinline)) static void call_it(void (*function)(void)) {
    function();
    __asm__ volatile("");
}

/* A signal frame takes the full unwinder. */
static void creep_in_a_handler(void) {
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = creep_deeply}, NULL);
    raise(SIGUSR1);
}

/* As V8 does, to have its built-in code near the code that it generates. */
static void runs_a_second_mapping_of_its_code(void) {
    enum { page = 4096 };
    Dl_info info;
    REQUIRE(dladdr((void*)call_it, &info) != 0);
    const size_t offset = (char*)call_it - (char*)info.dli_fbase;
    /* Behind the program, so that no other file lies between the two. */
    char* place = (char*)info.dli_fbase + ((size_t)1 << 32);
    char* copy = mmap(place, 2 * (size_t)page, PROT_READ | PROT_EXEC, MAP_PRIVATE,
                      open("/proc/self/exe", O_RDONLY), (off_t)(offset / page * page));
    ((void (*)(void (*)(void)))(copy + offset % page))(creep_in_a_handler);
    puts("returned");
}

static void bypassed_fork(void) {
    if (syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0) == 0) {
        creep();
        creep();
        exit(0);
    }
    wait(NULL);
    creep();
}

static void children(void) {
    char* arguments[] = {scenario_arguments[0], "quits_at_once", NULL};
    char* fresh[] = {"ONLY=this", NULL};
    pid_t child = 0;
    REQUIRE(posix_spawn(&child, arguments[0], NULL, NULL, arguments, fresh) == 0);
    wait(NULL);
    for (int finds_program = 0; finds_program < 2; ++finds_program) {
        if (vfork() == 0) { /* NOLINT(bugprone-unsafe-functions) */
            execle(finds_program ? arguments[0] : "/", arguments[0], arguments[1], NULL, fresh);
            _exit(1);
        }
        wait(NULL);
    }
    creep();
    creep();
    execve(arguments[0], arguments, NULL);
}

static void quits_at_once(void) {
    creep();
    _exit(0);
}

static void faults(void) {
    creep();
    *(volatile int*)keep(NULL) = 0;
}

static void aborts(void) {
    creep();
    abort();
}

SCENARIOS_MAIN(SCENARIO(heap_layout), SCENARIO(error_numbers), SCENARIO(floating_point_flags),
               SCENARIO(visible_libraries), SCENARIO(descriptors), SCENARIO(signal_actions),
               SCENARIO(main_thread_exits), SCENARIO(user_namespace), SCENARIO(small_stack),
               SCENARIO(many_changes_of_user), SCENARIO(bypassed_fork), SCENARIO(children),
               SCENARIO(quits_at_once), SCENARIO(exits_on_a_small_signal_stack),
               SCENARIO(runs_a_second_mapping_of_its_code), SCENARIO(faults), SCENARIO(aborts))
