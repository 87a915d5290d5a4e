/* Fills the same room with blocks of another size in each phase, and frees them all: a heap that
 * keeps memory for one size grows without end. Arguments: the phases, and the room in MiB. */
#include <string.h>

#include "workload.h"

int main(int argc, char** argv) {
    const long phases = argument(argc, argv, 1);
    const size_t room = (size_t)argument(argc, argv, 2) << 20;
    long total = 0;
    size_t bytes = 64;
    for (long phase = 0; phase < phases; ++phase) {
        void** newest = NULL;
        for (size_t used = 0; used < room; used += bytes, ++total) {
            void** block = memset(malloc(bytes), 1, bytes);
            *block = newest;
            newest = block;
        }
        while (newest != NULL) {
            void** older = *newest;
            free(newest);
            newest = older;
        }
        bytes = bytes < 200000 ? bytes * 3 / 2 : 64;
    }
    printf("%ld\n", total);
    return 0;
}
