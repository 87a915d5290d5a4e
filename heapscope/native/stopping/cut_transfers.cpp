#include "heapscope/native/stopping/cut_transfers.h"

#include <sys/socket.h>

#include <atomic>
#include <optional>

#include "heapscope/native/host/memory.h"
#include "heapscope/native/stopping/own_process.h"
#include "heapscope/native/stopping/transfers.h"

namespace heapscope::native {

#if defined(__x86_64__)

// The thread comes with the arguments of a `writev`, `sendmsg` or `recvmsg`, and its `Detour` in
// r9. It uses no stack, which may be a goroutine's. Any system call destroys rcx and r11. The
// escapes say that the return address is at 8(%r9), for a thread that is cancelled here.
asm(R"(
    .pushsection .text
    .type heapscope_finish_transfer, @function
heapscope_finish_transfer:
    .cfi_startproc
    .cfi_def_cfa %rsp, 0
    .cfi_escape 0x10, 16, 2, 0x79, 8
    syscall
heapscope_transfer_finished:
    xor %ecx, %ecx
    test %rax, %rax
    cmovs %rcx, %rax
    add 0(%r9), %rax
    mov 8(%r9), %rcx
    .cfi_register %rip, %rcx
    mov %r9, %r11
    mov 16(%r11), %rsi
    mov 24(%r11), %rdx
    mov 32(%r11), %r9
    movb $0, 40(%r11)
    notrack jmp *%rcx
    .cfi_endproc
    .size heapscope_finish_transfer, . - heapscope_finish_transfer
    .popsection
)");

extern "C" [[gnu::visibility("hidden")]] void heapscope_finish_transfer();
extern "C" [[gnu::visibility("hidden")]] void heapscope_transfer_finished();

namespace {

/// The code above knows the places of the first six members.
struct Detour {
    std::uint64_t moved_bytes;
    std::uint64_t rip;
    std::uint64_t rsi;
    std::uint64_t rdx;
    std::uint64_t r9;
    std::atomic<bool> is_in_use;
    msghdr message;
    Vector<iovec> pieces;
    Detour* next;
};
static_assert(offsetof(Detour, is_in_use) == 40);

constinit Detour* detours = nullptr;

Detour& free_detour() {
    Detour** link = &detours;
    while (*link != nullptr && (*link)->is_in_use) {
        link = &(*link)->next;
    }
    return *link != nullptr ? **link : *(*link = create<Detour>());
}

Detour* detour_of(const SavedRegisters& registers) {
    return registers.rip == reinterpret_cast<std::uintptr_t>(heapscope_transfer_finished)
               ? reinterpret_cast<Detour*>(registers.r9)
               : nullptr;
}

}  // namespace

void finish_cut_transfer(TracedThread& thread) {
    SavedRegisters& registers = thread.registers();
    const std::uint64_t moved = registers.rax;
    std::optional<Transfer> rest =
        rest_of_transfer(thread.call(), static_cast<long>(moved), OwnProcess());
    if (!rest) {
        return;
    }
    Detour* detour = detour_of(registers);
    if (detour == nullptr) {
        detour = &free_detour();
        detour->moved_bytes = 0;
        detour->rip = registers.rip;
        detour->rsi = registers.rsi;
        detour->rdx = registers.rdx;
        detour->r9 = registers.r9;
        detour->is_in_use = true;
    }
    detour->moved_bytes += moved;
    detour->pieces = std::move(rest->pieces);
    detour->message = {.msg_iov = detour->pieces.data(), .msg_iovlen = detour->pieces.size()};
    const bool is_plain = rest->number == SYS_writev;
    registers.rsi = is_plain ? reinterpret_cast<std::uintptr_t>(detour->pieces.data())
                             : reinterpret_cast<std::uintptr_t>(&detour->message);
    registers.rdx = is_plain ? detour->pieces.size() : rest->flags;
    registers.r9 = reinterpret_cast<std::uintptr_t>(detour);
    registers.rax = static_cast<std::uint64_t>(rest->number);
    registers.orig_rax = UINT64_MAX;
    registers.rip = reinterpret_cast<std::uintptr_t>(heapscope_finish_transfer);
}

void undo_detour(SavedRegisters& registers) {
    if (const Detour* detour = detour_of(registers)) {
        registers.rip = detour->rip;
        registers.rsi = detour->rsi;
        registers.rdx = detour->rdx;
        registers.r9 = detour->r9;
    }
}

#else

void finish_cut_transfer(TracedThread& /*thread*/) {}

void undo_detour(SavedRegisters& /*registers*/) {}

#endif

}  // namespace heapscope::native
