/* Programs that know when each of their blocks was born and freed. */
#define _GNU_SOURCE
#include <malloc.h>
#include <pthread.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "scenario.h"

#define SNAPSHOT VALGRIND_TAKE_DETAILED_SNAPSHOT

enum { places = 48, steps = 70, renewals = 12, page = 4096, cell = 4 * page };

struct block {
    char* address;
    size_t size;
    unsigned born;
    const char* function;
};

static struct block blocks[places];
static char arena[places * cell];
static unsigned epoch;
static unsigned seed = 12;

static void end_epoch(void) {
    SNAPSHOT;
    ++epoch;
}

/* Prints the function, both epochs, the blocks and the bytes. A stream would allocate. */
static void log_death(const struct block* block, size_t count, size_t bytes) {
    char line[100];
    const int length = snprintf(line, sizeof line, "%s %u %u %zu %zu\n", block->function,
                                block->born, epoch, count, bytes);
    REQUIRE(write(1, line, (size_t)length) == length);
}

static size_t draw(size_t limit) {
    return (size_t)rand_r(&seed) % limit;
}

#define BORN(address, size) ((struct block){address, size, epoch, __func__})

/* The first places are drawn far more often than the last, so that there are all ages. */
static void live(void (*renew)(struct block*)) {
    for (int step = 0; step < steps; ++step) {
        for (int i = 0; i < renewals; ++i) {
            renew(&blocks[draw(1 + draw(places))]);
        }
        end_epoch();
    }
}

static struct block small(void) {
    const size_t size = draw(300);
    return BORN(malloc(size), size);
}

static struct block large(void) {
    const size_t size = 70000 + draw(200000);
    return BORN(calloc(size, 1), size);
}

static struct block aligned(void) {
    const size_t size = 1 + draw(300);
    return BORN(memalign(256, size), size);
}

static void replace(struct block* block) {
    static struct block (*const makers[])(void) = {small, small, large, aligned};
    if (block->address != NULL) {
        log_death(block, 1, block->size);
        free(block->address);
    }
    *block = makers[draw(4)]();
}

static void resize(struct block* block) {
    if (block->address != NULL && draw(4) == 0) {
        volatile size_t too_much = PTRDIFF_MAX / 2;
        REQUIRE(realloc(block->address, too_much) == NULL);
        return;
    }
    if (block->address != NULL) {
        log_death(block, 1, block->size);
    }
    const size_t size = 1 + draw(draw(8) == 0 ? 200000 : 100);
    *block = BORN(realloc(block->address, size), size);
}

static void* replace_for_thread(void* block) {
    replace(block);
    return NULL;
}

static void replace_in_thread(struct block* block) {
    pthread_t thread;
    if (draw(4) == 0) {
        REQUIRE(pthread_create(&thread, NULL, replace_for_thread, block) == 0);
        pthread_join(thread, NULL);
    } else {
        replace(block);
    }
}

static void replace_in_pool(struct block* block) {
    char* address = arena + (block - blocks) * cell;
    const size_t size = 1 + draw(cell);
    if (block->address != NULL) {
        log_death(block, 1, block->size);
        if (draw(2) == 0) {
            VALGRIND_MEMPOOL_CHANGE(arena, address, address, size);
            *block = BORN(address, size);
            return;
        }
        VALGRIND_MEMPOOL_FREE(arena, address);
    }
    VALGRIND_MEMPOOL_ALLOC(arena, address, size);
    *block = BORN(address, size);
}

static void replace_custom(struct block* block) {
    char* address = arena + (block - blocks) * cell;
    const size_t size = 1 + draw(cell);
    if (block->address != NULL) {
        log_death(block, 1, block->size);
        VALGRIND_FREELIKE_BLOCK(address, 0);
    }
    VALGRIND_MALLOCLIKE_BLOCK(address, size, 0, 0);
    *block = BORN(address, size);
}

/* Unmaps a mapping from either end, a part at a time. */
static void shrink_or_map(struct block* block) {
    if (block->size == 0) {
        const size_t size = (1 + draw(6)) * page;
        *block = BORN(mmap(NULL, size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), size);
        return;
    }
    const size_t part = (1 + draw(block->size / page)) * page;
    log_death(block, part / page, part);
    block->size -= part;
    if (draw(2) == 0) {
        munmap(block->address + block->size, part);
    } else {
        munmap(block->address, part);
        block->address += part;
    }
}

/* Each stop leaves a checkpoint with the deaths so far, for the profiler to thin away. */
static void replace_and_pause(struct block* block) {
    static unsigned calls;
    replace(block);
    if (++calls % renewals == renewals - 2) {
        VALGRIND_STOP_MEM_RECORDING;
        VALGRIND_START_MEM_RECORDING;
    }
}

static void heap(void) {
    live(replace);
}

static void resized(void) {
    live(resize);
}

static void threads(void) {
    live(replace_in_thread);
}

static void pool(void) {
    VALGRIND_CREATE_MEMPOOL(arena, 0, 0);
    live(replace_in_pool);
}

static void custom(void) {
    live(replace_custom);
}

static void pages(void) {
    live(shrink_or_map);
}

static void pausing(void) {
    live(replace_and_pause);
}

/* The child frees its parent's blocks too, and logs them under another name. */
static void forked(void) {
    live(replace);
    if (fork() != 0) {
        int status;
        REQUIRE(wait(&status) > 0 && status == 0);
        return;
    }
    REQUIRE(write(1, "child\n", 6) == 6);
    epoch = 0;
    for (int i = 0; i < places; ++i) {
        blocks[i].function = "inherited";
    }
    live(replace);
}

static void* by_malloc(size_t size) {
    return malloc(size);
}

static void* by_calloc(size_t size) {
    return calloc(size, 1);
}

static void* by_realloc(size_t size) {
    return realloc(malloc(1), size);
}

static void* by_realloc_of_null(size_t size) {
    return realloc(keep(NULL), size);
}

static void* by_memalign(size_t size) {
    return memalign(64, size);
}

static void* by_posix_memalign(size_t size) {
    void* block = NULL;
    REQUIRE(posix_memalign(&block, 64, size) == 0);
    return block;
}

static void* by_aligned_alloc(size_t size) {
    return aligned_alloc(8, size);
}

static void* by_valloc(size_t size) {
    return valloc(size);
}

static void* by_reallocarray(size_t size) {
    return reallocarray(NULL, size, 1);
}

/* Caller n has n + 1 blocks of each size from before the start. */
static void older_blocks(void) {
    static void* (*const callers[])(size_t) = {by_malloc,          by_calloc,   by_realloc,
                                               by_realloc_of_null, by_memalign, by_posix_memalign,
                                               by_aligned_alloc,   by_valloc,   by_reallocarray};
    static const size_t sizes[] = {24, 1000, 100000};
    static void* older[200];
    size_t count = 0;
    for (size_t n = 0; n < sizeof callers / sizeof callers[0]; ++n) {
        for (size_t i = 0; i < 3 * (n + 1); ++i) {
            older[count++] = callers[n](sizes[i % 3]);
        }
    }
    VALGRIND_START_MEM_RECORDING;
    /* Only the frames of recorded stacks are in the profile. */
    for (size_t n = 0; n < sizeof callers / sizeof callers[0]; ++n) {
        keep(callers[n](8));
    }
    SNAPSHOT;
    volatile size_t too_much = PTRDIFF_MAX / 2;
    REQUIRE(realloc(older[0], too_much) == NULL);
    while (count > 0) {
        free(older[--count]);
    }
    SNAPSHOT;
    VALGRIND_STOP_MEM_RECORDING;
    keep(by_malloc(40));
    keep(by_malloc(40));
    free(by_malloc(40));
    free(by_calloc(40));
    SNAPSHOT;
}

/* The teardown changes the heap often enough to have the file thinned. */
static void stopping(void) {
    keep(by_malloc(1));
    free(by_malloc(1 << 20));
    for (int round = 0; round < 100; ++round) {
        VALGRIND_START_MEM_RECORDING;
        SNAPSHOT;
        blocks[0].address = by_realloc(100);
        VALGRIND_STOP_MEM_RECORDING;
        free(blocks[0].address);
    }
    VALGRIND_START_MEM_RECORDING;
    SNAPSHOT;
    blocks[0].address = by_calloc(777);
    VALGRIND_STOP_MEM_RECORDING;
    free(blocks[0].address);
}

static void flipping(void) {
    SNAPSHOT;
    for (int round = 0; round < 5000; ++round) {
        keep(by_malloc(8));
        VALGRIND_STOP_MEM_RECORDING;
        VALGRIND_START_MEM_RECORDING;
    }
}

static long processor_us(void) {
    struct timespec now;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

/* Prints its processor time, which a sleep has left far behind the wall clock. */
static void working(void) {
    usleep(200000);
    for (const long start = processor_us(); processor_us() < start + 30000;) {
        keep(NULL);
    }
    printf("%ld\n", processor_us());
}

SCENARIOS_MAIN(SCENARIO(heap), SCENARIO(resized), SCENARIO(threads), SCENARIO(pool),
               SCENARIO(custom), SCENARIO(pages), SCENARIO(pausing), SCENARIO(forked),
               SCENARIO(older_blocks), SCENARIO(stopping), SCENARIO(flipping), SCENARIO(working))
