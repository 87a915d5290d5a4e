/* The program behind tests/fixtures/version1-ages.hsp; the README there has the commands. */
#include <stdlib.h>

#include <valgrind/heapscope.h>

static void* ring[8];
static void* kept[21];

static void* new_entry(void) {
    return malloc(100);
}

int main(void) {
    for (int i = 0; i < 8; ++i) {
        ring[i] = new_entry();
    }
    VALGRIND_START_MEM_RECORDING;
    for (int step = 0; step <= 20; ++step) {
        free(ring[step % 8]);
        ring[step % 8] = new_entry();
        kept[step] = malloc(8);
        if (step < 20) {
            VALGRIND_TAKE_NAMED_SNAPSHOT("step");
        }
    }
    VALGRIND_STOP_MEM_RECORDING;
    for (int step = 0; step <= 20; ++step) {
        free(kept[step]);
    }
    return 0;
}
