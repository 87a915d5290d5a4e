/* A library that the tests build with debug information. It keeps what it is not asked to free. */
#include <stdlib.h>

static void* reserve(size_t bytes) {
    return malloc(bytes);
}

void** solver_create(void) {
    void** solver = reserve(sizeof *solver);
    *solver = reserve(100);
    return solver;
}

void solver_run(void (*monitor)(void)) {
    monitor();
}
