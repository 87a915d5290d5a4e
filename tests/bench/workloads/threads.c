/* Four threads replace small blocks. Argument: the allocations of each. */
#include <pthread.h>

#include "workload.h"

enum { THREADS = 4, LIVE = 1000 };

static void* churn(void* allocations) {
    void* blocks[LIVE] = {0};
    uint64_t state = 0;
    for (long count = 0; count < *(const long*)allocations; ++count) {
        void** slot = &blocks[next_random_from(&state) % LIVE];
        free(*slot);
        *slot = malloc(8 + next_random_from(&state) % 250);
    }
    for (int at = 0; at < LIVE; ++at) {
        free(blocks[at]);
    }
    return NULL;
}

int main(int argc, char** argv) {
    long allocations = argument(argc, argv, 1);
    pthread_t threads[THREADS];
    for (int at = 0; at < THREADS; ++at) {
        pthread_create(&threads[at], NULL, churn, &allocations);
    }
    for (int at = 0; at < THREADS; ++at) {
        pthread_join(threads[at], NULL);
    }
    printf("%ld\n", THREADS * allocations);
    return 0;
}
