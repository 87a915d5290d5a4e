/* Allocates in two inlined functions. Given a command, it runs that in between. */
#include <stdlib.h>

void* volatile kept;

static inline __attribute__((always_inline)) void inner(size_t bytes) {
    kept = malloc(bytes); /* line of inner */
}

__attribute__((noinline)) void outer(size_t bytes) {
    inner(bytes); /* line of outer */
}

int main(int argc, char** argv) {
    outer(70); /* line of main */
    if (argc > 1 && system(argv[1]) == 0) {
        inner(30);
    }
    return 0;
}
