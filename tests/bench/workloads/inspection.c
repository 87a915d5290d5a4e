/* Keeps blocks of 16 to 128 bytes with holes between them. Arguments: the blocks, and how often to
 * inspect them. */
#include <string.h>

#include <valgrind/heapscope.h>

#include "workload.h"

int main(int argc, char** argv) {
    void** holes = NULL;
    for (long left = argument(argc, argv, 1); left > 0; --left) {
        const size_t bytes = 16 + next_random() % 113;
        KEEP(memset(malloc(bytes), 1, bytes), 0);
        if (left % 16 == 0) {
            void** hole = malloc(bytes);
            *hole = holes;
            holes = hole;
        }
    }
    while (holes != NULL) {
        void** next = *holes;
        free(holes);
        holes = next;
    }
    for (long left = argument(argc, argv, 2); left > 0; --left) {
        VALGRIND_INSPECT_HEAP;
    }
    return 0;
}
