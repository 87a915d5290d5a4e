/* The main loop of each library's program. With an argument, a step forgets its clean-up, and the
   line that it should have cleaned up after is marked FAULT. */
#include <valgrind/heapscope.h>

static int forgets;

static void set_up(void);
static void step(void);

int main(int argc, char** argv) {
    (void)argv;
    forgets = argc > 1;
    set_up();
    VALGRIND_START_MEM_RECORDING;
    for (int i = 0; i < 20; ++i) {
        VALGRIND_TAKE_DETAILED_SNAPSHOT;
        step();
    }
    VALGRIND_STOP_MEM_RECORDING;
}
