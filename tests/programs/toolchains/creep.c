// Keeps 40 bytes a step in an inlined function. It is both C and C++, and is linked with noise.c.
#include <stdlib.h>
#include <valgrind/heapscope.h>

void make_noise(int step);

static void* volatile kept;

__attribute__((always_inline)) static inline void remember(void) {
    kept = malloc(40);  // guilty
}

__attribute__((noinline)) void advance(int step) {
    remember();
    make_noise(step);
}

int main(void) {
    VALGRIND_START_MEM_RECORDING;
    for (int step = 0; step < 10; ++step) {
        VALGRIND_TAKE_NAMED_SNAPSHOT("step");
        advance(step);
    }
    VALGRIND_STOP_MEM_RECORDING;
    return 0;
}
