/* What Massif gets wrong. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <malloc.h>
#include <stdint.h>
#include <sys/mman.h>

#include "scenario.h"

static void never_frees(void) {
    keep(malloc(100));
    keep(malloc(200));
}

static void failed_realloc(void) {
    volatile size_t too_much = (size_t)1 << 60;
    char* block = strcpy(malloc(100), "text");
    REQUIRE(realloc(keep(block), too_much) == NULL);
    VALGRIND_TAKE_DETAILED_SNAPSHOT;
    block = realloc(block, 5000);
    REQUIRE(block != NULL && strcmp(block, "text") == 0);
}

static void* ignored(void* block, size_t size) {
    return realloc(block, size);
}

static void realloc_and_ignore(void) {
    keep(ignored(malloc(100), 200));
    keep(realloc(ignored(NULL, 300), 400));
    keep(malloc(5));
}

static void shrink_from_gigabytes(void) {
    keep(realloc(malloc((size_t)5 << 30), 16));
}

static void map_twice(void) {
    const int flags = MAP_PRIVATE | MAP_ANONYMOUS;
    char* pages = mmap(NULL, 1 << 20, PROT_READ, flags, -1, 0);
    VALGRIND_TAKE_DETAILED_SNAPSHOT;
    REQUIRE(mmap(pages + 4096, 8192, PROT_READ, flags | MAP_FIXED, -1, 0) != MAP_FAILED);
    VALGRIND_TAKE_DETAILED_SNAPSHOT;
    munmap(pages + 8192, 16384);
    VALGRIND_TAKE_DETAILED_SNAPSHOT;
    REQUIRE(mremap(pages + 65536, 65536, 4 << 20, MREMAP_MAYMOVE) != MAP_FAILED);
    VALGRIND_TAKE_DETAILED_SNAPSHOT;
}

static inline __attribute__((always_inline)) void* inlined_wrapper(size_t size) {
    return malloc(size);
}

static void inlined_allocator(void) {
    keep(inlined_wrapper(64));
}

/* Each library is loaded where the one before it was. */
static void unload_libraries(void) {
    for (int round = 0; round < 3; ++round) {
        for (char** path = scenario_arguments + 2; *path != NULL; ++path) {
            void* library = dlopen(*path, RTLD_NOW);
            REQUIRE(library != NULL);
            for (int call = 0; call < 2; ++call) {
                ((void (*)(void))dlsym(library, "plugin_entry"))();
            }
            dlclose(library);
        }
    }
}

static void whole_pages(void) {
    char* block = pvalloc(5000);
    REQUIRE(block != NULL && (uintptr_t)block % 4096 == 0 && malloc_usable_size(block) >= 8192);
}

SCENARIOS_MAIN(SCENARIO(never_frees), SCENARIO(failed_realloc), SCENARIO(realloc_and_ignore),
               SCENARIO(shrink_from_gigabytes), SCENARIO(map_twice), SCENARIO(inlined_allocator),
               SCENARIO(unload_libraries), SCENARIO(whole_pages))
