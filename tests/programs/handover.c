// One function gains in each step what another loses, so the heap's total never changes.
#include <stdlib.h>
#include <valgrind/heapscope.h>

enum { STEPS = 20, SIZE = 384 };

static void* stock[STEPS];
static void* volatile taken;

static void lay_in(void) {
    for (int i = 0; i < STEPS; ++i) {
        stock[i] = malloc(SIZE);
    }
}

static void take(int step) {
    free(stock[step]);
    taken = malloc(SIZE);
}

int main(void) {
    lay_in();
    for (int step = 0; step < STEPS; ++step) {
        VALGRIND_TAKE_NAMED_SNAPSHOT("step");
        take(step);
    }
    return 0;
}
