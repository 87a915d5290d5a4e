/* Takes malloc and free from a handle of the C library, as Python's ctypes does. Given an argument,
 * it takes them from a C library in a new namespace. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdlib.h>
#include <valgrind/heapscope.h>

void* volatile kept;

int main(int argc, char** argv) {
    (void)argv;
    void* library = dlmopen(argc > 1 ? LM_ID_NEWLM : LM_ID_BASE, "libc.so.6", RTLD_NOW);
    void* (*allocate)(size_t) = (void* (*)(size_t))dlsym(library, "malloc");
    void (*release)(void*) = (void (*)(void*))dlsym(library, "free");
    VALGRIND_START_MEM_RECORDING;
    kept = allocate(70);
    if (argc == 1) {
        kept = malloc(1000);
        release(kept);
    }
    VALGRIND_TAKE_DETAILED_SNAPSHOT;
    return 0;
}
