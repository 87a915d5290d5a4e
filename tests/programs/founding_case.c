/* A large set-up, a creep of four bytes a step, and no leak. */
#include <stdlib.h>

#include <valgrind/heapscope.h>

int main(void) {
    void* blocks[10];
    void* mesh = malloc(1000000);
    VALGRIND_START_MEM_RECORDING;
    for (int step = 0; step < 10; ++step) {
        VALGRIND_TAKE_DETAILED_SNAPSHOT;
        blocks[step] = malloc(4); /* the creep */
    }
    for (int step = 0; step < 10; ++step) {
        free(blocks[step]);
    }
    free(mesh);
    return 0;
}
