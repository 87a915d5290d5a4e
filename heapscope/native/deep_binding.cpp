// A library that is loaded with RTLD_DEEPBIND calls the C library's allocator directly, unseen.
#include <dlfcn.h>

#include "heapscope/native/events.h"
#include "heapscope/native/next.h"

#if defined(__x86_64__)

namespace heapscope::native {

/// Gives the real `dlopen`.
extern "C" [[gnu::used]] void* heapscope_before_dlopen(const char* path, int flags) {
    HS_NEXT(next_dlopen, "dlopen", void*(const char*, int));
    static std::atomic<bool> has_warned = false;
    if ((flags & RTLD_DEEPBIND) != 0 && (flags & RTLD_NOLOAD) == 0 && path != nullptr &&
        should_count(nullptr) && !has_warned.exchange(true)) {
        const LeavingProgram nested;
        warn("deep-binding", TextBuffer::of("dlopen was asked for ", OneLine{path},
                                            " with RTLD_DEEPBIND. What such a library allocates "
                                            "and frees itself is counted only without --native.")
                                 .view());
    }
    return reinterpret_cast<void*>(next_dlopen.require());
}

}  // namespace heapscope::native

// It ends in a jump, because the loader searches the run path of whoever it would return to.
asm(R"(
    .pushsection .text
    .globl dlopen
    .type dlopen, @function
dlopen:
    .cfi_startproc
    endbr64
    sub $24, %rsp
    .cfi_adjust_cfa_offset 24
    mov %rdi, (%rsp)
    mov %rsi, 8(%rsp)
    call heapscope_before_dlopen
    mov (%rsp), %rdi
    mov 8(%rsp), %rsi
    add $24, %rsp
    .cfi_adjust_cfa_offset -24
    jmp *%rax
    .cfi_endproc
    .size dlopen, . - dlopen
    .popsection
)");

#endif
