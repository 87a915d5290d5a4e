/* SPDX-License-Identifier: MIT */
#include "heapscope/client/libheapscope.h"

#include <valgrind/heapscope.h>

int heapscope_start_recording(void) {
    return HEAPSCOPE_REQUEST_(VG_USERREQ__HEAPSCOPE_START_RECORDING, NULL) != 0;
}

int heapscope_stop_recording(void) {
    return HEAPSCOPE_REQUEST_(VG_USERREQ__HEAPSCOPE_STOP_RECORDING, NULL) != 0;
}

void heapscope_take_snapshot(void) {
    VALGRIND_TAKE_DETAILED_SNAPSHOT;
}

void heapscope_take_named_snapshot(const char* name) {
    VALGRIND_TAKE_NAMED_SNAPSHOT(name);
}

void heapscope_inspect_heap(void) {
    VALGRIND_INSPECT_HEAP;
}

size_t heapscope_recorded_bytes(void) {
    return VALGRIND_RECORDED_HEAP_BYTES;
}
