/* Mistakes that a program can survive. */
#include <errno.h>
#include <stdint.h>

#include "scenario.h"

static void bad_frees(void) {
    static char not_a_block[64];
    char* small = malloc(100);
    char* large = malloc(1 << 20);
    char* freed[] = {malloc(40), malloc(1 << 19)};
    void* strangers[] = {not_a_block, &small,   small + 16, large + 8192,
                         freed[0],    freed[1], (void*)16,  (void*)(UINTPTR_MAX - 15)};
    free(freed[0]);
    free(freed[1]);
    for (size_t i = 0; i < sizeof strangers / sizeof strangers[0]; ++i) {
        free(strangers[i]);
        REQUIRE(realloc(strangers[i], 10) == NULL);
    }
    REQUIRE(malloc(40) != malloc(40));
}

static void impossible_sizes(void) {
    volatile size_t sizes[] = {SIZE_MAX, SIZE_MAX - 20, SIZE_MAX / 2, (size_t)1 << 50};
    void* block = malloc(10);
    for (size_t i = 0; i < sizeof sizes / sizeof sizes[0]; ++i) {
        void* aligned = NULL;
        REQUIRE(malloc(sizes[i]) == NULL);
        errno = 0;
        REQUIRE(calloc(sizes[i], 3) == NULL && errno == ENOMEM);
        REQUIRE(realloc(keep(block), sizes[i]) == NULL);
        REQUIRE(posix_memalign(&aligned, 4096, sizes[i]) != 0);
    }
}

static void overruns(void) {
    enum { count = 300 };
    unsigned char* blocks[count];
    for (size_t i = 0; i < count; ++i) {
        blocks[i] = memset(malloc(i), 7, i);
    }
    for (size_t i = 0; i < count; ++i) {
        memset(blocks[i] + i, 0xff, 8);
        blocks[i][-1] = 0xff;
    }
    for (size_t i = 0; i < count; ++i) {
        REQUIRE(i == 0 || (blocks[i][0] == 7 && blocks[i][i - 1] == 7));
        free(blocks[i]);
        memset(keep(blocks[i]), 0xff, i);
    }
    for (size_t i = 0; i < count; ++i) {
        free(memset(malloc(i), 1, i));
    }
    keep(malloc(11));
}

static void bad_snapshot_name(void) {
    VALGRIND_TAKE_NAMED_SNAPSHOT((const char*)8);
}

static void avx512(void) {
    keep(malloc(10));
#if defined(__x86_64__)
    __asm__ volatile(".byte 0x62, 0xf1, 0x7d, 0x48, 0xef, 0xc0"); /* vpxord zmm0, zmm0, zmm0 */
#endif
}

SCENARIOS_MAIN(SCENARIO(bad_frees), SCENARIO(impossible_sizes), SCENARIO(overruns),
               SCENARIO(bad_snapshot_name), SCENARIO(avx512))
