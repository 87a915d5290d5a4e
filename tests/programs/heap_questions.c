/* What a program can find out about its own heap. */
#include <malloc.h>

#include "scenario.h"

static void ask_mallinfo(void) {
    keep(malloc(1));
    const struct mallinfo before = mallinfo();
    const struct mallinfo2 before2 = mallinfo2();
    for (int i = 0; i < 1000; ++i) {
        keep(malloc(1000));
        free(keep(malloc(3000)));
    }
    const struct mallinfo after = mallinfo();
    const struct mallinfo2 after2 = mallinfo2();
    REQUIRE(after.arena == after.uordblks + after.fordblks);
    printf("%d %zu\n", after.uordblks - before.uordblks, after2.uordblks - before2.uordblks);
}

static long resident_pages(void) {
    long pages = 0;
    FILE* file = fopen("/proc/self/statm", "r");
    REQUIRE(file != NULL && fscanf(file, "%*d %ld", &pages) == 1);
    fclose(file);
    return pages;
}

static void grow_sparse_block(void) {
    const size_t bytes = (size_t)256 << 20;
    char* block = keep(calloc(bytes, 1));
    block[5] = 1;
    block[bytes - 1] = 2;
    /* Valgrind's own memory grows as it meets new code. */
    resident_pages();
    const long before = resident_pages();
    block = keep(realloc(block, 2 * bytes));
    REQUIRE(block[5] == 1 && block[bytes / 2] == 0 && block[bytes - 1] == 2);
    printf("%ld\n", resident_pages() - before);
}

SCENARIOS_MAIN(SCENARIO(ask_mallinfo), SCENARIO(grow_sparse_block))
