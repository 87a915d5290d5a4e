/* A library whose constructor is the first to allocate, by a function that it looks up. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stddef.h>

void* early_block;

__attribute__((constructor)) static void allocate_early(void) {
    void* (*allocate)(size_t) = (void* (*)(size_t))dlsym(RTLD_DEFAULT, "mi_malloc");
    early_block = allocate(4321);
}
