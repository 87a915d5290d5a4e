/* The program behind tests/fixtures/version1-holders.hsp; the README there has the commands. */
#include <stdlib.h>
#include <valgrind/heapscope.h>

struct Entry {
    struct Entry* next;
    double values[3];
};

static struct Entry** history;

int main(void) {
    history = calloc(1, sizeof(struct Entry*));
    VALGRIND_START_MEM_RECORDING;
    char* table = calloc(1, 5000);
    for (int step = 0; step < 10; ++step) {
        struct Entry* entry = calloc(1, sizeof *entry);
        entry->next = *history;
        *history = entry;
        VALGRIND_TAKE_NAMED_SNAPSHOT("step");
    }
    free(table);
    return 0;
}
