/* Client requests of the heapscope heap profiler.
 *
 * SPDX-License-Identifier: MIT
 * Copyright (c) the heapscope authors. The licence is in COPYING.MIT. Unlike the profiler itself,
 * this file may be included in any program.
 *
 *   VALGRIND_START_MEM_RECORDING;         record allocations from now on
 *   VALGRIND_STOP_MEM_RECORDING;          stop recording new allocations
 *   VALGRIND_TAKE_DETAILED_SNAPSHOT;      take a snapshot with full stacks, recording or not
 *   VALGRIND_TAKE_NAMED_SNAPSHOT("step"); the same; snapshots of one name form a series
 *   VALGRIND_INSPECT_HEAP;                walk all live blocks, for `heapscope resident`
 *   VALGRIND_RECORDED_HEAP_BYTES          recorded bytes live now; 0 outside heapscope
 *   heapscope::ScopedRecording            C++: starts, and restores the earlier state
 *
 * There is nothing to link. Outside heapscope a request is a few instructions with no effect, and
 * -DNVALGRIND compiles it out.
 */
#ifndef VALGRIND_HEAPSCOPE_H
#define VALGRIND_HEAPSCOPE_H

/* valgrind.pc puts valgrind.h itself on the include path, and that choice of Valgrind must win. */
#ifdef __has_include
#if __has_include(<valgrind.h>)
#include <valgrind.h>
#endif
#endif
#ifndef VG_USERREQ_TOOL_BASE
#include <valgrind/valgrind.h>
#endif

/* Compiled programs hold these numbers: only ever append. */
typedef enum {
    /* Both return the earlier state, 1 for on. */
    VG_USERREQ__HEAPSCOPE_START_RECORDING = VG_USERREQ_TOOL_BASE('H', 'S'),
    VG_USERREQ__HEAPSCOPE_STOP_RECORDING,
    /* The argument is the name, or null. */
    VG_USERREQ__HEAPSCOPE_TAKE_SNAPSHOT,
    VG_USERREQ__HEAPSCOPE_RECORDED_BYTES,
    VG_USERREQ__HEAPSCOPE_INSPECT
} Vg_HeapscopeClientRequest;

#if defined(__cplusplus) && __cplusplus >= 201103L
#define HEAPSCOPE_NULL_ nullptr
#else
#define HEAPSCOPE_NULL_ 0
#endif

#ifdef NVALGRIND

#define HEAPSCOPE_REQUEST_(code, name) \
    __extension__({                    \
        if (0) {                       \
            (void)(name);              \
        }                              \
        0UL;                           \
    })

#else

/* Without Valgrind, a preloaded library serves the requests by exporting
 *
 *   unsigned long heapscope_native_request(unsigned long code, const void* argument);
 *
 * The linker fixes a weak symbol to 0 in an executable that is not position independent, unless
 * it is read from the global offset table, which C has no way to ask for. */
#if defined(__ELF__) && defined(__x86_64__) && defined(__LP64__)
#define HEAPSCOPE_FIND_NATIVE_(function)                    \
    __asm__(                                                \
        ".weak heapscope_native_request\n\t"                \
        "movq heapscope_native_request@GOTPCREL(%%rip), %0" \
        : "=r"(function))
#elif defined(__ELF__) && defined(__aarch64__) && defined(__LP64__)
#define HEAPSCOPE_FIND_NATIVE_(function)                    \
    __asm__(                                                \
        ".weak heapscope_native_request\n\t"                \
        "adrp %0, :got:heapscope_native_request\n\t"        \
        "ldr %0, [%0, #:got_lo12:heapscope_native_request]" \
        : "=r"(function))
#elif defined(__ELF__)
#ifdef __cplusplus
extern "C"
#endif
    __attribute__((__weak__, __visibility__("default"))) unsigned long
    heapscope_native_request(unsigned long code, const void* argument);
#define HEAPSCOPE_FIND_NATIVE_(function) ((function) = heapscope_native_request)
#else
#define HEAPSCOPE_FIND_NATIVE_(function) ((function) = HEAPSCOPE_NULL_)
#endif

/* mold drops a weak symbol that no library defines at link time, so there is a second way, through
 * one that glibc does define. __strsep_g is an alias of strsep that programs do not use. Given no
 * text it returns null, whereas the preloaded library's returns the function above. */
#if defined(__ELF__) && defined(__linux__) && defined(__LP64__)
#ifdef __cplusplus
extern "C" {
#endif
typedef unsigned long (*HeapscopeNativeRequest_)(unsigned long, const void*);
__attribute__((__weak__, __visibility__("default"))) HeapscopeNativeRequest_ heapscope_ask_libc_(
    char** text, const char* delimiters) __asm__("__strsep_g");
#ifdef __cplusplus
}
#endif
#define HEAPSCOPE_ASK_LIBC_(function)                                       \
    if (!(function) && heapscope_ask_libc_) {                               \
        char* heapscope_no_text_ = HEAPSCOPE_NULL_;                         \
        (function) = heapscope_ask_libc_(&heapscope_no_text_, "heapscope"); \
    }
#else
#define HEAPSCOPE_ASK_LIBC_(function)
#endif

#define HEAPSCOPE_SEND_(code, name)                                                                \
    __extension__({                                                                                \
        const char* const heapscope_name_ = (name);                                                \
        unsigned long (*heapscope_native_)(unsigned long, const void*);                            \
        HEAPSCOPE_FIND_NATIVE_(heapscope_native_);                                                 \
        HEAPSCOPE_ASK_LIBC_(heapscope_native_)                                                     \
        heapscope_native_ ? heapscope_native_(code, heapscope_name_)                               \
                          : VALGRIND_DO_CLIENT_REQUEST_EXPR(0, code, heapscope_name_, 0, 0, 0, 0); \
    })

#ifdef __cplusplus
/* A function, so that a name in a temporary string lives until the request has been served. */
extern "C++" inline unsigned long heapscope_send_(unsigned long code, const char* name) {
    return HEAPSCOPE_SEND_(code, name);
}
#define HEAPSCOPE_REQUEST_(code, name) (::heapscope_send_(code, name))
#else
#define HEAPSCOPE_REQUEST_(code, name) HEAPSCOPE_SEND_(code, name)
#endif

#endif /* NVALGRIND */

#define HEAPSCOPE_STATEMENT_(code, name)      \
    do {                                      \
        (void)HEAPSCOPE_REQUEST_(code, name); \
    } while (0)

#define VALGRIND_START_MEM_RECORDING \
    HEAPSCOPE_STATEMENT_(VG_USERREQ__HEAPSCOPE_START_RECORDING, HEAPSCOPE_NULL_)

#define VALGRIND_STOP_MEM_RECORDING \
    HEAPSCOPE_STATEMENT_(VG_USERREQ__HEAPSCOPE_STOP_RECORDING, HEAPSCOPE_NULL_)

#define VALGRIND_TAKE_DETAILED_SNAPSHOT \
    HEAPSCOPE_STATEMENT_(VG_USERREQ__HEAPSCOPE_TAKE_SNAPSHOT, HEAPSCOPE_NULL_)

#define VALGRIND_TAKE_NAMED_SNAPSHOT(name) \
    HEAPSCOPE_STATEMENT_(VG_USERREQ__HEAPSCOPE_TAKE_SNAPSHOT, name)

#define VALGRIND_INSPECT_HEAP HEAPSCOPE_STATEMENT_(VG_USERREQ__HEAPSCOPE_INSPECT, HEAPSCOPE_NULL_)

#define VALGRIND_RECORDED_HEAP_BYTES \
    HEAPSCOPE_REQUEST_(VG_USERREQ__HEAPSCOPE_RECORDED_BYTES, HEAPSCOPE_NULL_)

#ifdef __cplusplus
extern "C++" {
namespace heapscope {

/* Records while it lives, then puts the switch back as it was. */
class ScopedRecording {
public:
    ScopedRecording() : was_on_(start()) {}

    ~ScopedRecording() {
        HEAPSCOPE_STATEMENT_(
            was_on_ ? VG_USERREQ__HEAPSCOPE_START_RECORDING : VG_USERREQ__HEAPSCOPE_STOP_RECORDING,
            HEAPSCOPE_NULL_);
    }

private:
    static bool start() {
        return HEAPSCOPE_REQUEST_(VG_USERREQ__HEAPSCOPE_START_RECORDING, HEAPSCOPE_NULL_) != 0;
    }

    ScopedRecording(const ScopedRecording&);
    ScopedRecording& operator=(const ScopedRecording&);

    bool was_on_;
};

} /* namespace heapscope */
}
#endif

#endif /* VALGRIND_HEAPSCOPE_H */
