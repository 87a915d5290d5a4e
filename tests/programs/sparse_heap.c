/* Ways to be larger than the heap. Each step takes a snapshot. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <valgrind/heapscope.h>

enum { blocks = 100000, block_bytes = 1000, steps = 10, mebibyte = 1 << 20 };

static char* volatile all[blocks];

static char* keep(void) {
    return memset(malloc(block_bytes), 1, block_bytes);
}

static char* scratch(void) {
    return memset(malloc(block_bytes), 2, block_bytes);
}

static void leave_holes(void) {
    for (int i = 0; i < blocks; i++) {
        all[i] = i % 64 == 63 ? keep() : scratch();
    }
    for (int i = 0; i < blocks; i++) {
        if (i % 64 != 63) {
            free(all[i]);
        }
    }
    all[0] = keep();
}

static char* make_table(void) {
    return malloc((size_t)256 * mebibyte);
}

static void forget_mapping(void) {
    all[0] = mmap(NULL, mebibyte, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memset(all[0], 1, mebibyte);
}

static void* do_nothing(void* argument) {
    return argument;
}

static void forget_thread(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, do_nothing, NULL);
}

int main(int argc, char** argv) {
    const char* shape = argc > 1 ? argv[1] : "";
    char* table = strcmp(shape, "touch") == 0 ? make_table() : NULL;
    if (strcmp(shape, "holes") == 0) {
        leave_holes();
    }
    for (int step = 0; step < steps; step++) {
        VALGRIND_TAKE_NAMED_SNAPSHOT("step");
        if (table != NULL) {
            memset(table + (size_t)step * 4 * mebibyte, 1, (size_t)4 * mebibyte);
        } else if (strcmp(shape, "forget") == 0) {
            forget_mapping();
            forget_thread();
        }
    }
    free(table);
    return 0;
}
