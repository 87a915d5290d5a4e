/* Two threads build lists of small blocks and free nothing, so every allocation is a new peak.
 * Argument: the blocks of each. */
#include <pthread.h>

#include "workload.h"

enum { THREADS = 2 };

static void* grow(void* blocks) {
    const long count = *(const long*)blocks;
    uint64_t state = 0;
    void** newest = NULL;
    for (long at = 0; at < count; ++at) {
        void** block = malloc(8 + next_random_from(&state) % 120);
        *block = newest;
        newest = block;
    }
    return newest;
}

int main(int argc, char** argv) {
    long blocks = argument(argc, argv, 1);
    pthread_t threads[THREADS];
    for (int at = 0; at < THREADS; ++at) {
        if (pthread_create(&threads[at], NULL, grow, &blocks) != 0) {
            abort();
        }
    }
    for (int at = 0; at < THREADS; ++at) {
        pthread_join(threads[at], NULL);
    }
    printf("%ld\n", THREADS * blocks);
    return 0;
}
