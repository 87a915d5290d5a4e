/* What a preloaded profiler could change. Each scenario prints what it sees. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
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
    for (int file = own + 1; file < 5000; ++file) {
        taken += dup2(own, file) == file;
    }
    creep();
    closefrom(own + 1);
    REQUIRE(close(4095) != 0 && errno == EBADF && dup(own) == own + 1);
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

SCENARIOS_MAIN(SCENARIO(heap_layout), SCENARIO(error_numbers), SCENARIO(visible_libraries),
               SCENARIO(descriptors), SCENARIO(signal_actions), SCENARIO(main_thread_exits),
               SCENARIO(user_namespace), SCENARIO(small_stack), SCENARIO(many_changes_of_user),
               SCENARIO(bypassed_fork), SCENARIO(children), SCENARIO(quits_at_once),
               SCENARIO(faults), SCENARIO(aborts))
