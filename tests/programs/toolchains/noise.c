// A second compilation unit, whose debug information does not begin at offset 0.
#include <stdlib.h>

static void* volatile scratch;

__attribute__((always_inline)) static inline void replace(size_t bytes) {
    free(scratch);
    scratch = malloc(bytes);
}

void make_noise(int step) {
    replace(step < 0 ? 1 : 100);
}
