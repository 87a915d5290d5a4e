/* Allocators that describe their blocks to Valgrind. */
#include "scenario.h"

#define SNAPSHOT VALGRIND_TAKE_DETAILED_SNAPSHOT

static char* new_arena(void) {
    return malloc(10000);
}

static void take(const void* pool, char* block, size_t size) {
    VALGRIND_MEMPOOL_ALLOC(pool, block, size);
}

static void take_inner(const void* pool, char* block, size_t size) {
    VALGRIND_MEMPOOL_ALLOC(pool, block, size);
}

static void describe(char* block, size_t size) {
    VALGRIND_MALLOCLIKE_BLOCK(block, size, 0, 0);
}

static void pool_in_heap_block(void) {
    char* arena = new_arena();
    VALGRIND_CREATE_MEMPOOL(arena, 0, 0);
    take(arena, arena, 1000);
    take(arena, arena + 1000, 500);
    take(arena, arena + 2000, 200);
    SNAPSHOT;
    VALGRIND_MEMPOOL_FREE(arena, arena + 1000);
    VALGRIND_MEMPOOL_FREE(arena, arena + 1000);
    VALGRIND_MEMPOOL_CHANGE(arena, arena + 2000, arena + 3000, 300);
    SNAPSHOT;
    VALGRIND_MEMPOOL_TRIM(arena, arena, 600);
    SNAPSHOT;
    VALGRIND_MOVE_MEMPOOL(arena, arena + 1);
    REQUIRE(!VALGRIND_MEMPOOL_EXISTS(arena) && VALGRIND_MEMPOOL_EXISTS(arena + 1));
    VALGRIND_DESTROY_MEMPOOL(arena + 1);
    SNAPSHOT;
}

static void nested_pools(void) {
    static int outer;
    static int inner;
    char* arena = new_arena();
    VALGRIND_CREATE_MEMPOOL(&outer, 0, 0);
    VALGRIND_CREATE_MEMPOOL(&inner, 0, 0);
    take(&outer, arena, 4000);
    take_inner(&inner, arena, 100);
    SNAPSHOT;
    free(arena);
    SNAPSHOT;
}

static void metapool(void) {
    static char storage[4096];
    VALGRIND_CREATE_MEMPOOL_EXT(storage, 0, 0,
                                VALGRIND_MEMPOOL_METAPOOL | VALGRIND_MEMPOOL_AUTO_FREE);
    take(storage, storage, 2048);
    describe(storage + 16, 100);
    SNAPSHOT;
    VALGRIND_MEMPOOL_FREE(storage, storage);
    SNAPSHOT;
}

static void custom_blocks(void) {
    static char storage[4096];
    describe(storage, 100);
    describe(storage + 200, 33);
    VALGRIND_RESIZEINPLACE_BLOCK(storage, 100, 150, 0);
    VALGRIND_FREELIKE_BLOCK(storage + 200, 0);
    VALGRIND_FREELIKE_BLOCK(storage + 300, 0);
    char* arena = new_arena();
    VALGRIND_FREELIKE_BLOCK(arena, 0);
    describe(arena, 64);
    VALGRIND_FREELIKE_BLOCK(storage, 0);
}

static void monitor_commands(void) {
    char* first = new_arena();
    free(realloc(malloc(512), 2048));
    VALGRIND_MONITOR_COMMAND("s plain.txt");
    VALGRIND_MONITOR_COMMAND("det detailed.txt");
    VALGRIND_MONITOR_COMMAND("all_snapshots");
    VALGRIND_MONITOR_COMMAND("xtmemory live.ms");
    keep(first);
}

SCENARIOS_MAIN(SCENARIO(pool_in_heap_block), SCENARIO(nested_pools), SCENARIO(metapool),
               SCENARIO(custom_blocks), SCENARIO(monitor_commands))
