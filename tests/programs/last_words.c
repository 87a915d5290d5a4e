/* Ways to end in which the C library's clean-up would change what the program does. With -DLIBRARY,
 * a library whose exit handler is registered before the profiler has started. */
#define _GNU_SOURCE
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include "scenario.h"

#ifdef LIBRARY
static void print_path(int status, void* name) {
    printf("%d %d\n", status, getenv(name) != NULL);
}

__attribute__((constructor)) static void register_handler(void) {
    on_exit(print_path, "PATH");
}
#else
static void* change_environment(void* name) {
    for (unsigned round = 0;; ++round) {
        setenv(name, round % 2 ? "odd" : "even", 1);
    }
    return NULL;
}

static void start_thread_that_holds_a_lock(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, change_environment, "ROUND");
    usleep(20000);
}

static void child_has_pending_output(void) {
    puts("once");
    if (fork() == 0) {
        _exit(0);
    }
    wait(NULL);
}

static void leaves_a_thread_running(void) {
    start_thread_that_holds_a_lock();
    puts("done");
}

static void forks_beside_a_thread(void) {
    start_thread_that_holds_a_lock();
    for (int child = 0; child < 4; ++child) {
        if (fork() == 0) {
            exit(0);
        }
        wait(NULL);
    }
    puts("done");
}

static void drops_pending_output(void) {
    puts("never flushed");
    _exit(0);
}

static void just_returns(void) {}

SCENARIOS_MAIN(SCENARIO(child_has_pending_output), SCENARIO(leaves_a_thread_running),
               SCENARIO(forks_beside_a_thread), SCENARIO(drops_pending_output),
               SCENARIO(just_returns))
#endif
