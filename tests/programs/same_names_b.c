// A part of same_names.cpp.
#include <stdlib.h>

static void* volatile kept;

static void init(void) {
    kept = malloc(40);
}

void step_b(void) {
    init();
}
