/* A preloaded library that prints each request that reaches it. */
#include <stdio.h>

unsigned long heapscope_native_request(unsigned long code, const void* argument) {
    printf("%lx %s\n", code, argument ? (const char*)argument : "-");
    return 42;
}
