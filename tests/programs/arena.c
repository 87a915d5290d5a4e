// A pool whose users only take over bytes from its arena, so the heap's size never changes.
#include <stdlib.h>
#include <valgrind/valgrind.h>

static char* make_arena(void) {
    char* arena = malloc(1000000);
    VALGRIND_CREATE_MEMPOOL(arena, 0, 0);
    return arena;
}

static void take_piece(char* arena, int number) {
    VALGRIND_MEMPOOL_ALLOC(arena, arena + number * 100000, 100000);
}

int main(void) {
    char* arena = make_arena();
    for (int number = 0; number < 9; ++number) {
        take_piece(arena, number);
    }
    VALGRIND_DESTROY_MEMPOOL(arena);
    free(arena);
    return 0;
}
