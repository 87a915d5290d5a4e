/* One thread allocates small blocks, and another frees them. Argument: the blocks.
 * They pass through a ring in batches, so that the ring costs little beside the allocator. */
#include <pthread.h>
#include <sched.h>
#include <stdalign.h>
#include <stdatomic.h>

#include "workload.h"

enum { BATCH = 256, BATCHES = 16, CACHE_LINE = 64 };

static struct {
    alignas(CACHE_LINE) atomic_long produced;
    alignas(CACHE_LINE) atomic_long consumed;
    alignas(CACHE_LINE) char* blocks[BATCHES][BATCH];
} ring;

static void wait_until(atomic_long* counter, long value) {
    while (atomic_load_explicit(counter, memory_order_acquire) < value) {
        sched_yield();
    }
}

static void* produce(void* batches) {
    const long count = *(const long*)batches;
    uint64_t state = 0;
    for (long batch = 0; batch < count; ++batch) {
        wait_until(&ring.consumed, batch + 1 - BATCHES);
        for (int at = 0; at < BATCH; ++at) {
            char* block = malloc(8 + next_random_from(&state) % 120);
            *block = 1;
            ring.blocks[batch % BATCHES][at] = block;
        }
        atomic_store_explicit(&ring.produced, batch + 1, memory_order_release);
    }
    return NULL;
}

static long consume(long batches) {
    long sum = 0;
    for (long batch = 0; batch < batches; ++batch) {
        wait_until(&ring.produced, batch + 1);
        for (int at = 0; at < BATCH; ++at) {
            char* block = ring.blocks[batch % BATCHES][at];
            sum += *block;
            free(block);
        }
        atomic_store_explicit(&ring.consumed, batch + 1, memory_order_release);
    }
    return sum;
}

int main(int argc, char** argv) {
    long batches = argument(argc, argv, 1) / BATCH;
    pthread_t producer;
    if (pthread_create(&producer, NULL, produce, &batches) != 0) {
        abort();
    }
    printf("%ld\n", consume(batches));
    pthread_join(producer, NULL);
    return 0;
}
