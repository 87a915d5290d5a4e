/* For a program that holds several small scenarios, of which its first argument names one. */
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <valgrind/heapscope.h>

struct scenario {
    const char* name;
    void (*run)(void);
};

#define SCENARIO(function) \
    { #function, function }

#define REQUIRE(condition) ((condition) ? (void)0 : fail_at(__LINE__))

static char** scenario_arguments;

static inline void fail_at(int line) {
    fprintf(stderr, "the requirement at line %d failed\n", line);
    exit(99);
}

/* Hides a block from the optimiser, which would drop an allocation that nobody uses. */
static inline void* keep(void* block) {
    __asm__ volatile("" : "+r"(block) : : "memory");
    return block;
}

#define SCENARIOS_MAIN(...)                                                   \
    int main(int argc, char** argv) {                                         \
        static const struct scenario all[] = {__VA_ARGS__};                   \
        scenario_arguments = argv;                                            \
        for (size_t i = 0; argc > 1 && i < sizeof all / sizeof all[0]; ++i) { \
            if (strcmp(all[i].name, argv[1]) == 0) {                          \
                all[i].run();                                                 \
                return 0;                                                     \
            }                                                                 \
        }                                                                     \
        return 98;                                                            \
    }
