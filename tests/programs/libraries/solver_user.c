#include "steps.h"

void** solver_create(void);
void solver_run(void (*monitor)(void));

static void monitor(void) {
    solver_create(); /* FAULT */
}

static void set_up(void) {}

static void step(void) {
    solver_run(monitor);
}
