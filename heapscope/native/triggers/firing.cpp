#include "heapscope/native/triggers/firing.h"

#include <cpuid.h>
#include <valgrind/heapscope.h>

#include "heapscope/native/control/requests.h"
#include "heapscope/native/counting/threads.h"
#include "heapscope/native/session.h"
#include "heapscope/native/triggers/hook.h"

namespace heapscope::native {

/// The room that XSAVE needs, or 0 on a processor that has only FXSAVE.
[[gnu::used]] constinit std::uint64_t xsave_bytes __asm__("heapscope_xsave_bytes") = 0;
[[gnu::used]] void run_hook(const Hook& hook) __asm__("heapscope_run_hook");
void enter_hook() __asm__("heapscope_enter_hook");

// The code round a hook expects no call, so this saves all registers and the flags. Its call frame
// information skips the trampoline, which has none: to an unwinder, the program's instruction has
// been interrupted as by a signal. 0xe7 selects the x87, SSE, AVX and AVX-512 state.
static_assert(red_zone_bytes + 3 * sizeof(void*) == 152);
asm(R"(
    .pushsection .text
    .hidden heapscope_enter_hook
    .globl heapscope_enter_hook
    .type heapscope_enter_hook, @function
heapscope_enter_hook:
    .cfi_startproc
    .cfi_signal_frame
    .cfi_def_cfa_offset 152
    .cfi_offset %rip, -136
    endbr64
    pushfq
    .cfi_adjust_cfa_offset 8
    .irp name, rax, rbx, rcx, rdx, rsi, rdi, rbp, r8, r9, r10, r11, r12, r13, r14, r15
    push %\name
    .cfi_adjust_cfa_offset 8
    .cfi_rel_offset %\name, 0
    .endr
    mov %rsp, %rbp
    .cfi_def_cfa_register %rbp
    cld
    mov 17*8(%rbp), %rdi
    mov heapscope_xsave_bytes(%rip), %rbx
    test %rbx, %rbx
    jz 1f

    sub %rbx, %rsp
    and $-64, %rsp
    xor %edx, %edx
    .irp offset, 512, 520, 528, 536, 544, 552, 560, 568
    mov %rdx, \offset(%rsp)
    .endr
    mov $0xe7, %eax
    xsave64 (%rsp)
    call heapscope_run_hook
    xor %edx, %edx
    mov $0xe7, %eax
    xrstor64 (%rsp)
    jmp 2f

1:  sub $512, %rsp
    and $-16, %rsp
    fxsave64 (%rsp)
    call heapscope_run_hook
    fxrstor64 (%rsp)

2:  mov %rbp, %rsp
    .cfi_def_cfa_register %rsp
    .irp name, r15, r14, r13, r12, r11, r10, r9, r8, rbp, rdi, rsi, rdx, rcx, rbx, rax
    pop %\name
    .cfi_adjust_cfa_offset -8
    .cfi_restore %\name
    .endr
    popfq
    .cfi_adjust_cfa_offset -8
    ret
    .cfi_endproc
    .size heapscope_enter_hook, . - heapscope_enter_hook
    .popsection
)");

namespace {

using Action = recorder::Trigger::Action;

constinit std::atomic<void (*)()> new_objects_handler = nullptr;

/// A hook calls the C library before it has left the program's context, if only to find `errno`.
[[gnu::tls_model("initial-exec")]] constinit thread_local bool is_in_hook = false;

std::uint64_t measure_xsave_area() {
    unsigned size = 0;
    unsigned offset = 0;
    unsigned features = 0;
    unsigned unused = 0;
    if (__get_cpuid(1, &size, &offset, &features, &unused) == 0 || (features & bit_OSXSAVE) == 0) {
        return 0;
    }
    constexpr unsigned legacy_area_and_header = 576;
    unsigned end = legacy_area_and_header;
    for (const unsigned component : {2, 5, 6, 7}) {
        __get_cpuid_count(0xd, component, &size, &offset, &features, &unused);
        end = std::max(end, offset + size);
    }
    return end;
}

/// It reads first, so that threads do not take the cache line from each other. The accesses
/// are relaxed, because the flag publishes no other data.
void set_once(std::atomic<bool>& flag) {
    if (!flag.load(std::memory_order_relaxed)) {
        flag.store(true, std::memory_order_relaxed);
    }
}

void fire(ArmedTrigger& trigger) {
    set_once(trigger.has_fired);
    const bool starts = trigger.action == Action::start;
    const bool is_switch = trigger.action != Action::snapshot;
    // Under a lock the request is deferred, and an earlier deferred one may still change the state.
    if (is_switch && !holds_lock() && the_switches.recording == starts) {
        return;
    }
    // The child of a vfork shares this memory.
    if (owns_recorder()) {
        heapscope_native_request(!is_switch ? VG_USERREQ__HEAPSCOPE_TAKE_SNAPSHOT
                                 : starts   ? VG_USERREQ__HEAPSCOPE_START_RECORDING
                                            : VG_USERREQ__HEAPSCOPE_STOP_RECORDING,
                                 trigger.function.data());
    }
}

}  // namespace

// If the program's own code runs while the thread is inside the profiler, a signal handler has
// called it, and the trigger fires. Code that the profiler also calls fires only outside it.
void run_hook(const Hook& hook) {
    // Acquire, so that the action is seen as the patcher filled it in.
    const HookAction* action = hook.action.load(std::memory_order_acquire);
    if (action == nullptr || !is_counting()) {
        return;
    }
    const bool was_in_hook = std::exchange(is_in_hook, true);
    const bool is_programs_call =
        !action->is_shared || (!was_in_hook && is_outside_profiler() && !holds_lock());
    if (is_programs_call || action->announces_objects) {
        const KeptErrno kept;
        if (action->announces_objects) {
            new_objects_handler.load()();
        }
        if (is_programs_call) {
            std::ranges::for_each(action->triggers, [](ArmedTrigger* one) { fire(*one); });
        }
    }
    if (!is_programs_call) {
        std::ranges::for_each(action->triggers, set_once, &ArmedTrigger::is_passed_over);
    }
    is_in_hook = was_in_hook;
}

std::uintptr_t prepare_hook_entry(void (*on_new_objects)()) {
    xsave_bytes = measure_xsave_area();
    new_objects_handler = on_new_objects;
    return reinterpret_cast<std::uintptr_t>(enter_hook);
}

}  // namespace heapscope::native
