/* Replaces small blocks at random. Arguments: the allocations, and the blocks that stay live. */
#include "workload.h"

int main(int argc, char** argv) {
    const long allocations = argument(argc, argv, 1);
    const long live = argument(argc, argv, 2);
    char** blocks = calloc(live, sizeof *blocks);
    for (long count = 0; count < allocations; ++count) {
        char** slot = &blocks[count < live ? count : (long)(next_random() % live)];
        free(*slot);
        *slot = malloc(8 + next_random() % 120);
        **slot = 1;
    }
    long sum = 0;
    for (long at = 0; at < live && at < allocations; ++at) {
        sum += *blocks[at];
        free(blocks[at]);
    }
    free(blocks);
    printf("%ld\n", sum);
    return 0;
}
