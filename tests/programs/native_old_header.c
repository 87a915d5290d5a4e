/* Makes its requests by the weak symbol alone, as the header of release 1.0 does. */
#include <stdlib.h>
#include <valgrind/heapscope.h>

#undef HEAPSCOPE_ASK_LIBC_
#define HEAPSCOPE_ASK_LIBC_(function)

void* volatile kept;

int main(void) {
    VALGRIND_START_MEM_RECORDING;
    kept = malloc(70);
    VALGRIND_TAKE_DETAILED_SNAPSHOT;
    return 0;
}
