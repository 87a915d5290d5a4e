/* Threads replace small blocks of their own. Arguments: the allocations of each, and the threads.
 */
#include <pthread.h>

#include "workload.h"

enum { LIVE = 1000 };

static pthread_barrier_t start;

static void* churn(void* allocations) {
    void* blocks[LIVE] = {0};
    uint64_t state = 0;
    /* With more threads than cores, the first would otherwise end before the last had begun. */
    pthread_barrier_wait(&start);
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
    const long count = argument(argc, argv, 2);
    pthread_t* threads = calloc(count, sizeof *threads);
    pthread_barrier_init(&start, NULL, count);
    for (long at = 0; at < count; ++at) {
        if (pthread_create(&threads[at], NULL, churn, &allocations) != 0) {
            abort();
        }
    }
    for (long at = 0; at < count; ++at) {
        pthread_join(threads[at], NULL);
    }
    free(threads);
    printf("%ld\n", count * allocations);
    return 0;
}
