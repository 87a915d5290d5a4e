/* Threads whose heap is known at certain moments, although they race. */
#include <pthread.h>
#include <signal.h>
#include <stdint.h>

#include "scenario.h"

enum { THREADS = 16, BLOCKS = 500 };

static pthread_barrier_t barrier;

static void in_threads(void* (*work)(void*)) {
    pthread_t threads[THREADS];
    pthread_barrier_init(&barrier, NULL, THREADS);
    for (uintptr_t number = 0; number < THREADS; ++number) {
        REQUIRE(pthread_create(&threads[number], NULL, work, (void*)number) == 0);
    }
    for (int number = 0; number < THREADS; ++number) {
        pthread_join(threads[number], NULL);
    }
}

/* Nearly every block is a new peak, which uses up the budget for merges. */
__attribute__((noinline)) static void race(int count) {
    for (int at = 0; at < count; ++at) {
        free(keep(malloc(1 + at / 16)));
    }
}

__attribute__((noinline)) static void fill(void** blocks, size_t bytes) {
    for (int at = 0; at < BLOCKS; ++at) {
        blocks[at] = keep(malloc(bytes));
    }
}

static void empty(void** blocks) {
    for (int at = 0; at < BLOCKS; ++at) {
        free(blocks[at]);
    }
}

static void* meet(void* number) {
    void* blocks[BLOCKS];
    race(100000);
    fill(blocks, 20 + (uintptr_t)number);
    pthread_barrier_wait(&barrier);
    empty(blocks);
    return NULL;
}

static void peak_at_barrier(void) {
    in_threads(meet);
}

static void* only_race(void* number) {
    race(100000);
    return number;
}

static void peak_after_join(void) {
    void* blocks[BLOCKS];
    in_threads(only_race);
    fill(blocks, 1000);
    empty(blocks);
}

static void* token;
static pthread_mutex_t token_mutex = PTHREAD_MUTEX_INITIALIZER;

/* The next token comes before the last goes, so there are always one or two. */
__attribute__((noinline)) static void renew_token(void) {
    pthread_mutex_lock(&token_mutex);
    void* last = token;
    token = keep(malloc(1000));
    free(last);
    pthread_mutex_unlock(&token_mutex);
}

static void* pass_token(void* number) {
    for (int round = 0; round < 4000; ++round) {
        race(10);
        renew_token();
        if (round % 80 == 0) {
            VALGRIND_TAKE_DETAILED_SNAPSHOT;
        }
    }
    return number;
}

static void cuts(void) {
    renew_token();
    in_threads(pass_token);
}

static void* race_until_killed(void* number) {
    void* blocks[BLOCKS];
    fill(blocks, 10);
    pthread_barrier_wait(&barrier);
    if (number == NULL) {
        VALGRIND_TAKE_DETAILED_SNAPSHOT;
        raise(SIGKILL);
    }
    for (;;) {
        race(100000);
    }
}

static void killed(void) {
    in_threads(race_until_killed);
}

SCENARIOS_MAIN(SCENARIO(peak_at_barrier), SCENARIO(peak_after_join), SCENARIO(cuts),
               SCENARIO(killed))
