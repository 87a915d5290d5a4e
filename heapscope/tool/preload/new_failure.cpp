// The program's side of a failed `operator new`; heapscope/tool/new_failure.h has the tool's.
#include "heapscope/tool/preload_requests.h"

#if defined(VGP_amd64_linux) || defined(VGP_arm64_linux)
extern "C" {

using NewHandler = void (*)();

// Weak, as only a C++ program has them.
[[gnu::weak]] NewHandler get_new_handler() asm("_ZSt15get_new_handlerv");
[[gnu::weak]] void throw_bad_alloc() asm("_ZSt17__throw_bad_allocv");
void* memalign(std::size_t alignment, std::size_t size) noexcept;

/// Null makes the core's preload end the program with its own message.
[[gnu::visibility("hidden")]] void* heapscope_retry_new(std::size_t size, std::size_t alignment) {
    if (get_new_handler == nullptr || throw_bad_alloc == nullptr) {
        return nullptr;
    }
    while (const NewHandler handler = get_new_handler()) {
        handler();
        if (void* block = memalign(alignment, size)) {
            return block;
        }
    }
    throw_bad_alloc();
    return nullptr;
}

[[gnu::visibility("hidden")]] void heapscope_new_failed();

}  // extern "C"

// The tool pushes the address after the client request, and jumps here. The size is in the register
// of the request's result, and the alignment in that of its address. The request's code expects
// the result, and all other registers unchanged.
#if defined(VGA_amd64)
asm(R"(
    .text
    .type heapscope_new_failed, @function
heapscope_new_failed:
    .cfi_startproc
    .irp register, rcx, rsi, rdi, r8, r9, r10, r11
    push %\register
    .cfi_adjust_cfa_offset 8
    .endr
    mov %rdx, %rdi
    mov %rax, %rsi
    call heapscope_retry_new
    mov %rax, %rdx
    .irp register, r11, r10, r9, r8, rdi, rsi, rcx
    pop %\register
    .cfi_adjust_cfa_offset -8
    .endr
    ret
    .cfi_endproc
    .size heapscope_new_failed, . - heapscope_new_failed
)");
#else
asm(R"(
    .text
    .type heapscope_new_failed, %function
heapscope_new_failed:
    .cfi_startproc
    .cfi_def_cfa_offset 16
    .cfi_offset x30, -16
    .irp number, 0, 1, 2, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 30
    str x\number, [sp, -16]!
    .cfi_adjust_cfa_offset 16
    .endr
    mov x0, x3
    mov x1, x4
    bl heapscope_retry_new
    mov x3, x0
    .irp number, 30, 18, 17, 16, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 2, 1, 0, 4
    ldr x\number, [sp], 16
    .cfi_adjust_cfa_offset -16
    .endr
    .cfi_register x30, x4
    ret x4
    .cfi_endproc
    .size heapscope_new_failed, . - heapscope_new_failed
)");
#endif

[[gnu::constructor]] static void offer_new_failure_code() {
    VALGRIND_DO_CLIENT_REQUEST_STMT(heapscope::tool::new_failure_code_request, heapscope_new_failed,
                                    0, 0, 0, 0);
}
#endif
