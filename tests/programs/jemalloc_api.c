/* Mixes jemalloc's own functions with the standard ones. */
#include <jemalloc/jemalloc.h>
#include <stdint.h>

#include "scenario.h"

static void mixed(void) {
    VALGRIND_START_MEM_RECORDING;
    sdallocx(keep(malloc(100)), 100, 0);
    free(mallocx(200, 0));
    char* block = mallocx(300, MALLOCX_ALIGN(256) | MALLOCX_ZERO);
    REQUIRE((uintptr_t)block % 256 == 0 && block[299] == 0 && sallocx(block, 0) >= 300);
    block[0] = 'x';
    block = rallocx(block, 5000, 0);
    REQUIRE(block[0] == 'x');
    VALGRIND_TAKE_DETAILED_SNAPSHOT;
    dallocx(block, 0);
}

SCENARIOS_MAIN(SCENARIO(mixed))
