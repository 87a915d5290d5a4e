/* Allocates between system calls, each of which a profiler must expect to block. Argument: how
 * many. */
#include <fcntl.h>
#include <unistd.h>

#include "workload.h"

int main(int argc, char** argv) {
    const long calls = argument(argc, argv, 1);
    const int file = open("/dev/null", O_WRONLY);
    long written = 0;
    for (long count = 0; count < calls; ++count) {
        char* line = calloc(1, 16 + next_random() % 100);
        written += write(file, line, 16);
        free(line);
    }
    printf("%ld\n", written);
    return 0;
}
