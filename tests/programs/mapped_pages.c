// Takes pages in each way that the C library has.
#define _GNU_SOURCE
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>

static void* volatile kept;

static void by_mmap(void) {
    kept = mmap(NULL, 40 << 20, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static void by_mremap(void) {
    kept = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    kept = mremap(kept, 4096, 20 << 20, MREMAP_MAYMOVE);
}

static void by_large_blocks(void) {
    kept = calloc(1, 10 << 20);
    kept = aligned_alloc(4096, 10 << 20);
    kept = realloc(malloc(1 << 20), 20 << 20);
}

static void by_small_blocks(void) {
    for (int i = 0; i < 20000; ++i) {
        kept = malloc(1000);
    }
}

static void* by_new_arena(void* unused) {
    kept = malloc(1000);
    return unused;
}

int main(void) {
    by_mmap();
    by_mremap();
    by_large_blocks();
    by_small_blocks();
    pthread_t thread;
    pthread_create(&thread, NULL, by_new_arena, NULL);
    return pthread_join(thread, NULL);
}
