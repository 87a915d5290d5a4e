/* Says which of the functions named in its arguments exist, and which of a few weak symbols do. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#define WEAK(name)                                           \
    extern void* name(size_t, size_t) __attribute__((weak)); \
    printf(#name " %s\n", (name) ? "is linked" : "is absent")

int main(int argc, char** argv) {
    WEAK(tc_malloc);
    WEAK(mallocx);
    WEAK(mi_malloc);
    WEAK(scalable_malloc);
    for (int i = 1; i < argc; ++i) {
        const void* found = dlsym(RTLD_DEFAULT, argv[i]);
        printf("%s %s, %s\n", argv[i], found ? "found" : "missing", dlerror() ? "error" : "quiet");
    }
    return 0;
}
