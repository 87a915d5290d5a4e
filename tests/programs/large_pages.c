/* Frees large blocks between live ones, and keeps 100 bytes in each step. Giving the freed pages
   back must not clear a neighbour's bytes. The argument is the page size to expect. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <valgrind/heapscope.h>

enum { count = 1200, steps = 8 };

static char* blocks[count];
static void* volatile kept[steps];

static size_t size_of(int index) {
    return 70000 + (size_t)(index % 7) * 8192;
}

int main(int argc, char** argv) {
    if (argc != 2 || getpagesize() != strtol(argv[1], NULL, 10)) {
        return 3;
    }
    for (int i = 0; i < count; ++i) {
        blocks[i] = memset(malloc(size_of(i)), 1, size_of(i));
    }
    for (int i = 0; i < count; i += 2) {
        free(blocks[i]);
    }
    VALGRIND_START_MEM_RECORDING;
    for (int step = 0; step < steps; ++step) {
        VALGRIND_TAKE_DETAILED_SNAPSHOT;
        kept[step] = malloc(100);
    }
    VALGRIND_STOP_MEM_RECORDING;
    for (int i = 1; i < count; i += 2) {
        if (blocks[i][0] != 1 || blocks[i][size_of(i) - 1] != 1) {
            return 4;
        }
    }
    return 0;
}
