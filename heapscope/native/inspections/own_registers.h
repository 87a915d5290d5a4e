#pragma once

#include "heapscope/inspect/threads.h"

namespace heapscope::native {

/// The registers that calls preserve, at this point of the calling function. A stack can be
/// unwound from them for as long as that function has not returned.
[[gnu::always_inline]] inline void read_own_registers(inspect::Registers& registers) {
    // Each goes to the place of its DWARF number.
#if defined(__x86_64__)
    asm volatile(
        "mov %%rbx, 8*3(%1); mov %%rbp, 8*6(%1); mov %%rsp, 8*7(%1); mov %%r12, 8*12(%1);"
        "mov %%r13, 8*13(%1); mov %%r14, 8*14(%1); mov %%r15, 8*15(%1); lea 0(%%rip), %0; nop"
        : "=a"(registers.instruction)
        : "D"(registers.values.data())
        : "memory");
    registers.known = inspect::Registers::kept_by_calls;
#elif defined(__aarch64__)
    asm volatile(
        "stp x19, x20, [%1, 8*19]; stp x21, x22, [%1, 8*21]; stp x23, x24, [%1, 8*23];"
        "stp x25, x26, [%1, 8*25]; stp x27, x28, [%1, 8*27]; stp x29, x30, [%1, 8*29];"
        "mov x9, sp; str x9, [%1, 8*31]; adr %0, ."
        : "=&r"(registers.instruction)
        : "r"(registers.values.data())
        : "x9", "memory");
    registers.known = ~0U << 19;
#else
    registers.instruction = reinterpret_cast<std::uintptr_t>(__builtin_return_address(0));
    registers.set(inspect::Registers::stack_pointer,
                  reinterpret_cast<std::uintptr_t>(__builtin_dwarf_cfa()));
#endif
}

}  // namespace heapscope::native
