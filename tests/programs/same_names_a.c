// A part of same_names.cpp.
#include <stdlib.h>

static void* volatile kept;

static void init(void) {
    kept = malloc(20000);
}

void start_a(void) {
    init();
}
