/* Keeps a block live at each of many call stacks, then takes snapshots that each see one of them
 * changed. Arguments: the stacks, at most 262,144, and the snapshots. */
#include <valgrind/heapscope.h>

#include "workload.h"

enum { DIGITS = 6 };

#define DESCEND_IF(digit)                                    \
    case digit:                                              \
        block = allocate_along(path / 8, digits - 1, bytes); \
        KEEP(block, digit);                                  \
        break

/* Each octal digit of `path` chooses one of eight call sites. */
__attribute__((noinline)) static void* allocate_along(long path, int digits, size_t bytes) {
    void* block = NULL;
    switch (digits == 0 ? 8 : path % 8) {
        DESCEND_IF(0);
        DESCEND_IF(1);
        DESCEND_IF(2);
        DESCEND_IF(3);
        DESCEND_IF(4);
        DESCEND_IF(5);
        DESCEND_IF(6);
        DESCEND_IF(7);
        default:
            block = malloc(bytes);
            KEEP(block, 8);
    }
    return block;
}

int main(int argc, char** argv) {
    const long stacks = argument(argc, argv, 1);
    const long snapshots = argument(argc, argv, 2);
    void** blocks = calloc(stacks, sizeof *blocks);
    for (long count = 0; count < stacks + snapshots; ++count) {
        const long path = count < stacks ? count : 0;
        free(blocks[path]);
        blocks[path] = allocate_along(path, DIGITS, 16 + count % 2 * 16);
        if (count >= stacks - 1 && snapshots > 0) {
            VALGRIND_TAKE_DETAILED_SNAPSHOT;
        }
    }
    for (long path = 0; path < stacks; ++path) {
        free(blocks[path]);
    }
    free(blocks);
    printf("%ld\n", stacks);
    return 0;
}
