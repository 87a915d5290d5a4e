/* Stands for a program that is linked with an allocator as an archive. */
#include <stddef.h>

#ifndef NAME
#define NAME scalable_malloc
#endif

static char arena[100];

void* NAME(size_t bytes) {
    return bytes <= sizeof arena ? arena : NULL;
}

int main(void) {
    return NAME(70) == NULL;
}
