/* Uses each macro once. It is C89 and C++98, and may be built as a library. */
#include <stdio.h>
#include <valgrind/heapscope.h>

int main(void) {
    const char* name = "step";
    VALGRIND_START_MEM_RECORDING;
    VALGRIND_TAKE_DETAILED_SNAPSHOT;
    VALGRIND_TAKE_NAMED_SNAPSHOT(name);
    VALGRIND_INSPECT_HEAP;
    VALGRIND_STOP_MEM_RECORDING;
    printf("%lu\n", VALGRIND_RECORDED_HEAP_BYTES);
    return 0;
}
