/* Has the C library and the loader allocate in many of their source files. It also has
 * Valgrind print a stack that passes through the C library and an inlined function. */
#define _GNU_SOURCE
#include <dirent.h>
#include <dlfcn.h>
#include <regex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <valgrind.h>

void* volatile kept;

static inline __attribute__((always_inline)) void print_stack(void) {
    VALGRIND_PRINTF_BACKTRACE("here\n");
}

static int compare(const void* left, const void* right) {
    print_stack();
    return *(const int*)left - *(const int*)right;
}

int main(int count, char** arguments) {
    regex_t pattern;
    char* text = NULL;
    kept = strdup(arguments[0]);
    kept = fopen("/dev/null", "r");
    kept = opendir("/");
    kept = dlopen("libm.so.6", RTLD_NOW);
    regcomp(&pattern, "(a|b)+[[:digit:]]", REG_EXTENDED);
    printf("%d\n", asprintf(&text, "%d", count));
    int numbers[] = {2, 1};
    qsort(numbers, 2, sizeof *numbers, compare);
    return 0;
}
