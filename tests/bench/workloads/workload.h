/* What the workloads share. */
#pragma once

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

static inline long argument(int argc, char** argv, int index) {
    if (index >= argc) {
        fprintf(stderr, "%s: argument %d is missing\n", argv[0], index);
        exit(2);
    }
    return atol(argv[index]);
}

static inline uint32_t next_random_from(uint64_t* state) {
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(*state >> 33);
}

static inline uint32_t next_random(void) {
    static uint64_t state;
    return next_random_from(&state);
}

/* Keeps the compiler from dropping a block, or from merging the calls that return one. */
#define KEEP(pointer, tag) __asm__ volatile("" : : "r"(pointer), "i"(tag) : "memory")
