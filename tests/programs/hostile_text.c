/* Grows in functions whose names the test replaces in the binary, as no assembler accepts them.
   Each argument names a series of snapshots, and the last one the thread. */
#include <stdlib.h>
#include <sys/prctl.h>
#include <valgrind/heapscope.h>

#ifndef LONG_NAME
#define LONG_NAME long_name
#endif

#define GROWING(name, bytes)           \
    static void name(void) {           \
        kept[count++] = malloc(bytes); \
    }

static void* volatile kept[128];
static int count;

static void grow(void);

int main(int argc, char** argv) {
    prctl(PR_SET_NAME, argv[argc - 1]);
    for (int step = 0; step < 12; ++step) {
        grow();
        for (int i = 1; i < argc; ++i) {
            VALGRIND_TAKE_NAMED_SNAPSHOT(argv[i]);
        }
    }
    return 0;
}

/* After the requests, because the compiler copies this name unescaped beside inline assembly. */
#line 1 "=src</script>\"q\";\033[31m\377 ]]> & |`x`\n.c"
GROWING(replaced_0_______________________________________, 9000)
GROWING(replaced_1_______________________________________, 8000)
GROWING(replaced_2_______________________________________, 7000)
GROWING(replaced_3_______________________________________, 6000)
GROWING(replaced_4_______________________________________, 5000)
GROWING(LONG_NAME, 10000)

static void grow(void) {
    replaced_0_______________________________________();
    replaced_1_______________________________________();
    replaced_2_______________________________________();
    replaced_3_______________________________________();
    replaced_4_______________________________________();
    LONG_NAME();
}
