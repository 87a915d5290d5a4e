// A library that is loaded with RTLD_DEEPBIND or into another namespace may call an allocator
// directly, unseen.
#include <dlfcn.h>

#include "heapscope/native/counting/events.h"
#include "heapscope/native/hooks/next.h"

#if defined(__x86_64__) || defined(__aarch64__)

namespace heapscope::native {
namespace {

void warn_of_own_binding(const char* path, int flags, std::string_view how) {
    static constinit OncePerSession warning;
    if ((flags & RTLD_NOLOAD) == 0 && path != nullptr && CountedCall(nullptr) && warning.take()) {
        const LeavingProgram nested;
        warn("deep-binding", TextBuffer::of("the program loads ", OneLine{path}, how).view());
    }
}

}  // namespace

// These two give the real function.

extern "C" [[gnu::used]] void* heapscope_before_dlopen(const char* path, int flags) {
    HS_NEXT(next_dlopen, "dlopen", void*(const char*, int));
    if ((flags & RTLD_DEEPBIND) != 0) {
        warn_of_own_binding(path, flags,
                            " with RTLD_DEEPBIND. What such a library allocates and frees itself "
                            "is sure to be counted only without --native.");
    }
    return reinterpret_cast<void*>(next_dlopen.require());
}

extern "C" [[gnu::used]] void* heapscope_before_dlmopen(Lmid_t space, const char* path, int flags) {
    HS_NEXT(next_dlmopen, "dlmopen", void*(Lmid_t, const char*, int));
    if (space != LM_ID_BASE) {
        warn_of_own_binding(path, flags,
                            " with dlmopen. It gets a C library of its own, whose blocks are not "
                            "counted. Load it with dlopen.");
    } else {
        heapscope_before_dlopen(path, flags);
    }
    return reinterpret_cast<void*>(next_dlmopen.require());
}

}  // namespace heapscope::native

// Each ends in a jump, because the loader searches the run path of whoever it would return to.
#if defined(__x86_64__)
asm(R"(
    .pushsection .text
    .irp name, dlopen, dlmopen
    .globl \name
    .type \name, @function
\name:
    .cfi_startproc
    endbr64
    sub $24, %rsp
    .cfi_adjust_cfa_offset 24
    mov %rdi, (%rsp)
    mov %rsi, 8(%rsp)
    mov %rdx, 16(%rsp)
    call heapscope_before_\name
    mov (%rsp), %rdi
    mov 8(%rsp), %rsi
    mov 16(%rsp), %rdx
    add $24, %rsp
    .cfi_adjust_cfa_offset -24
    jmp *%rax
    .cfi_endproc
    .size \name, . - \name
    .endr
    .popsection
)");
#else
// "hint 34" is the landing pad for calls, which older assemblers do not know by name.
asm(R"(
    .pushsection .text
    .irp name, dlopen, dlmopen
    .globl \name
    .type \name, %function
    .balign 4
\name:
    .cfi_startproc
    hint 34
    stp x0, x1, [sp, -32]!
    .cfi_adjust_cfa_offset 32
    stp x2, x30, [sp, 16]
    .cfi_offset x30, -8
    bl heapscope_before_\name
    mov x16, x0
    ldp x2, x30, [sp, 16]
    .cfi_restore x30
    ldp x0, x1, [sp], 32
    .cfi_adjust_cfa_offset -32
    br x16
    .cfi_endproc
    .size \name, . - \name
    .endr
    .popsection
)");
#endif

#endif
