/* Leaves a seeded random graph of blocks at its exit. Arguments: the seed, the blocks, and the
 * pointers for each hundred blocks. */
#include <stdlib.h>
#include <string.h>

enum { root_count = 8, most_blocks = 5000 };

void* roots[root_count];
static unsigned seed;
static size_t block_count;
static size_t pointer_count;

static size_t below(size_t limit) {
    return (size_t)rand_r(&seed) % limit;
}

static void build(void) {
    static void** blocks[most_blocks];
    static size_t words[most_blocks];
    for (size_t i = 0; i < block_count; ++i) {
        words[i] = 1 + below(i % 100 == 0 ? 30000 : 20);
        blocks[i] = i % 2 == 0 ? calloc(words[i], sizeof(void*)) : calloc(sizeof(void*), words[i]);
    }
    for (size_t i = 0; i < root_count + pointer_count; ++i) {
        const size_t from = below(block_count);
        const size_t to = below(block_count);
        const size_t offset = below(5) == 0 ? below(words[to] * sizeof(void*)) : 0;
        *(i < root_count ? &roots[i] : &blocks[from][below(words[from])]) =
            (char*)blocks[to] + offset;
    }
    /* Their pointers stay in the freed memory. */
    for (size_t i = 0; i < block_count; i += 37) {
        free(blocks[i]);
    }
    memset(blocks, 0, sizeof blocks);
}

static void wipe_stack(void) {
    volatile char bytes[1 << 16];
    for (size_t i = 0; i < sizeof bytes; ++i) {
        bytes[i] = 0;
    }
}

int main(int argc, char** argv) {
    if (argc != 4) {
        return 2;
    }
    seed = (unsigned)atoi(argv[1]);
    block_count = (size_t)atoi(argv[2]);
    pointer_count = block_count * (size_t)atoi(argv[3]) / 100;
    build();
    wipe_stack();
    return 0;
}
