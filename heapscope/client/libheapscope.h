/* The requests of valgrind/heapscope.h as functions, for languages that cannot use C macros.
 *
 * SPDX-License-Identifier: MIT
 */
#ifndef LIBHEAPSCOPE_H
#define LIBHEAPSCOPE_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Both return the earlier state of the switch: 1 for on, 0 for off or outside heapscope. */
int heapscope_start_recording(void);
int heapscope_stop_recording(void);

void heapscope_take_snapshot(void);
void heapscope_take_named_snapshot(const char* name);

/* Walks all live blocks and mappings, for `heapscope resident`. */
void heapscope_inspect_heap(void);

/* Recorded bytes live now; 0 outside heapscope. */
size_t heapscope_recorded_bytes(void);

#ifdef __cplusplus
}
#endif

#endif /* LIBHEAPSCOPE_H */
