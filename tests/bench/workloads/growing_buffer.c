/* Appends to a buffer with a realloc each time, with small blocks allocated in between.
 * Arguments: the appends, and the bytes of each. */
#include <string.h>

#include "workload.h"

int main(int argc, char** argv) {
    const long appends = argument(argc, argv, 1);
    const long bytes = argument(argc, argv, 2);
    char* buffer = NULL;
    void* note = NULL;
    for (long count = 0; count < appends; ++count) {
        char* grown = realloc(buffer, (count + 1) * bytes);
        if (grown == NULL) {
            abort();
        }
        buffer = grown;
        memset(buffer + count * bytes, (int)(count % 100), bytes);
        free(note);
        note = malloc(32);
        KEEP(note, 0);
    }
    long sum = 0;
    for (long count = 0; count < appends; ++count) {
        sum += buffer[count * bytes];
    }
    free(note);
    free(buffer);
    printf("%ld\n", sum);
    return 0;
}
