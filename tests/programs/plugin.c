/* A library for dlopen, built under several names with the same layout. */
#include <stdlib.h>

#ifndef NAME
#define NAME plugin_alpha
#endif

void* volatile plugin_block;

static void NAME(void) {
    plugin_block = malloc(1000);
}

void plugin_entry(void) {
    NAME();
}
