/* Processes that run on, go idle or get killed. All of them stop by themselves. */
#define _GNU_SOURCE
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "scenario.h"

static double seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void say(const char* line) {
    REQUIRE(write(1, line, strlen(line)) > 0);
}

static void creep(void) {
    keep(malloc(8));
}

/* Each pause may block, so it leaves a checkpoint for the profiler to thin away. */
static void work_until_killed(volatile long* returned) {
    alarm(20);
    for (;;) {
        creep();
        VALGRIND_TAKE_DETAILED_SNAPSHOT;
        ++*returned;
        for (size_t i = 0; i < 30; ++i) {
            void* scratch = malloc(100 + i);
            poll(NULL, 0, 0);
            free(scratch);
        }
    }
}

/* Prints each child's pid and how many of its snapshots had returned. */
static void kill_children(void) {
    volatile long* returned =
        mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    unsigned seed = 2026;
    for (int round = 0; round < 200; ++round) {
        *returned = 0;
        const pid_t child = fork();
        if (child == 0) {
            work_until_killed(returned);
        }
        const long steps = 1 + rand_r(&seed) % 12;
        for (const double start = seconds(); *returned < steps && seconds() < start + 20;) {
            usleep(100);
        }
        usleep((useconds_t)rand_r(&seed) % 1000);
        kill(child, SIGKILL);
        waitpid(child, NULL, 0);
        dprintf(1, "%d %ld\n", (int)child, *returned);
    }
}

/* For each line of input it allocates, answers and goes idle. */
static void serve(void) {
    char byte = 0;
    alarm(100);
    say("ready\n");
    while (read(0, &byte, 1) == 1) {
        creep();
        say("done\n");
    }
}

static void compute(void) {
    alarm(30);
    say("ready\n");
    creep();
    for (;;) {
        keep(NULL);
    }
}

static void churn_for_a_while(void) {
    const double end = seconds() + 1.5;
    for (size_t round = 0; round <= 5000 || seconds() < end; ++round) {
        free(keep(malloc(round == 5000 ? 1 << 24 : round % 1000)));
        if (round % 16 == 0) {
            creep();
            usleep(20);
        }
    }
}

static volatile int others_are_done;

static void* spin(void* unused) {
    while (!others_are_done) {
        free(keep(malloc(8)));
    }
    return unused;
}

static void beside_a_spinner(void) {
    pthread_t spinner;
    alarm(100);
    pthread_create(&spinner, NULL, spin, NULL);
    for (int turn = 0; turn < 300; ++turn) {
        usleep(10);
    }
    others_are_done = 1;
    pthread_join(spinner, NULL);
    say("done\n");
}

SCENARIOS_MAIN(SCENARIO(kill_children), SCENARIO(serve), SCENARIO(compute),
               SCENARIO(churn_for_a_while), SCENARIO(beside_a_spinner))
