/* The recording switch and requested snapshots. */
#include <signal.h>

#include "scenario.h"

static void start_and_stop(void) {
    void* before = malloc(1000);
    VALGRIND_START_MEM_RECORDING;
    VALGRIND_START_MEM_RECORDING;
    void* during = malloc(200);
    free(before);
    REQUIRE(VALGRIND_RECORDED_HEAP_BYTES == 200);
    VALGRIND_TAKE_NAMED_SNAPSHOT("on");
    VALGRIND_STOP_MEM_RECORDING;
    VALGRIND_STOP_MEM_RECORDING;
    keep(malloc(30));
    VALGRIND_TAKE_NAMED_SNAPSHOT("off");
    free(during);
    VALGRIND_TAKE_DETAILED_SNAPSHOT;
}

static void extend_older_array(void) {
    void* array = malloc(1000);
    VALGRIND_START_MEM_RECORDING;
    array = realloc(array, 1008);
    VALGRIND_TAKE_DETAILED_SNAPSHOT;
    VALGRIND_STOP_MEM_RECORDING;
    keep(realloc(array, 1016));
    VALGRIND_TAKE_DETAILED_SNAPSHOT;
}

/* Leaves one block of each size below 600, after enough work to take every short cut. */
static void busy_set_up(void) {
    enum { sizes = 600 };
    static void* blocks[sizes];
    VALGRIND_TAKE_DETAILED_SNAPSHOT;
    for (size_t turn = 0; turn < (size_t)sizes * 10; ++turn) {
        const size_t size = turn * 7 % sizes;
        free(blocks[size]);
        blocks[size] = keep(malloc(size));
    }
    VALGRIND_TAKE_DETAILED_SNAPSHOT;
    for (size_t size = 1; size < sizes; size += 3) {
        blocks[size] = realloc(realloc(blocks[size], sizes - size), size);
    }
    VALGRIND_START_MEM_RECORDING;
    for (size_t size = 0; size < sizes; ++size) {
        free(blocks[size]);
    }
    VALGRIND_TAKE_DETAILED_SNAPSHOT;
}

static void spike(void) {
    free(malloc(5000));
}

static void creep(void) {
    keep(malloc(4));
}

static void peak_between_snapshots(void) {
    VALGRIND_START_MEM_RECORDING;
    for (int step = 0; step < 1000; ++step) {
        creep();
        if (step == 700) {
            spike();
        }
        VALGRIND_TAKE_DETAILED_SNAPSHOT;
    }
}

static void one_large_step(void) {
    for (int step = 0; step < 5000; ++step) {
        void* block = malloc(step == 1235 ? 100000 : (size_t)step);
        VALGRIND_TAKE_DETAILED_SNAPSHOT;
        free(block);
    }
}

static void one_step(void) {
    creep();
}

static void clean_up(void) {
    keep(malloc(7000));
}

static void without_macros(void) {
    keep(malloc(9000));
    for (int step = 0; step < 6; ++step) {
        one_step();
    }
    clean_up();
}

static void crash(void) {
    keep(malloc(300));
    raise(SIGTERM);
}

SCENARIOS_MAIN(SCENARIO(start_and_stop), SCENARIO(extend_older_array), SCENARIO(busy_set_up),
               SCENARIO(peak_between_snapshots), SCENARIO(one_large_step), SCENARIO(without_macros),
               SCENARIO(crash))
