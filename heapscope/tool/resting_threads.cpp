#include "heapscope/tool/resting_threads.h"

#include "heapscope/base/immortal.h"
#include "heapscope/base/text.h"
#include "heapscope/recorder/proc_file.h"
#include "heapscope/tool/core.h"

namespace heapscope::tool {
namespace {

using inspect::RestingThread;

struct Thread {
    bool is_living = false;
    bool has_asked_to_end_process = false;
    /// A fault has killed it in the middle of a block.
    bool has_faulted = false;
    std::uint64_t system_id = 0;
    /// The core ends every thread before it tells the tool of the process's end.
    RestingThread* last_state = nullptr;
};

/// By the core's number.
constinit Immortal<Vector<Thread>> threads;

Thread& thread_of(ThreadId id) {
    threads->grow_to(id + 1);
    return (*threads)[id];
}

void read_registers(ThreadId id, RestingThread& thread) {
    [[maybe_unused]] VexGuestArchState guest;
    VG_(get_shadow_regs_area)(id, reinterpret_cast<UChar*>(&guest), 0, 0, sizeof guest);
    [[maybe_unused]] unsigned number = 0;
#if defined(VGA_amd64)
    for (const ULong value : {guest.guest_RAX, guest.guest_RDX, guest.guest_RCX, guest.guest_RBX,
                              guest.guest_RSI, guest.guest_RDI, guest.guest_RBP, guest.guest_RSP,
                              guest.guest_R8, guest.guest_R9, guest.guest_R10, guest.guest_R11,
                              guest.guest_R12, guest.guest_R13, guest.guest_R14, guest.guest_R15}) {
        thread.registers.set(number++, value);
    }
    thread.thread_pointer = guest.guest_FS_CONST;
    VG_(memcpy)(thread.other_words.data(), &guest.guest_YMM0, sizeof thread.other_words);
#elif defined(VGA_arm64)
    for (const ULong value : std::span(&guest.guest_X0, &guest.guest_X30 + 1)) {
        thread.registers.set(number++, value);
    }
    thread.thread_pointer = guest.guest_TPIDR_EL0;
    VG_(memcpy)(thread.other_words.data(), &guest.guest_Q0, sizeof thread.other_words);
#else
    thread.lacks_registers = true;
#endif
    thread.registers.instruction = VG_(get_IP)(id);
    thread.registers.set(inspect::Registers::stack_pointer, VG_(get_SP)(id));
}

void read_name(RestingThread& thread) {
    const TextBuffer text =
        recorder::read_proc_file(TextBuffer::of("/proc/self/task/", thread.system_id, "/comm"));
    std::string_view line = name_given_by_program(text.view());
    std::ranges::copy(first_chars(take_until(line, '\n'), thread.name.size() - 1),
                      thread.name.begin());
}

RestingThread state_of(ThreadId id, bool is_inspecting = false) {
    const Thread& thread = thread_of(id);
    RestingThread state{.system_id = thread.system_id, .is_inspecting = is_inspecting};
    read_registers(id, state);
    read_name(state);
    if (thread.has_asked_to_end_process || is_inspecting) {
        // It is in `_exit`, or in a macro that makes a call. The other registers have stale copies.
        state.registers.known &= inspect::Registers::kept_by_calls;
        state.other_words = {};
    }
    if (thread.has_faulted) {
        // Only the stack pointer is up to date, and a stale instruction would give wrong frames.
        state.registers.instruction = 0;
        state.lacks_registers = true;
    }
    return state;
}

void on_created(ThreadId /*parent*/, ThreadId id) {
    thread_of(id) = {.is_living = true};
}

void on_started(ThreadId id) {
    thread_of(id) = {.is_living = true, .system_id = static_cast<std::uint64_t>(VG_(gettid)())};
}

void on_ended(ThreadId id) {
    Thread& thread = thread_of(id);
    // One that has never started is one that `clone` has failed to make.
    if (std::exchange(thread.is_living, false) && thread.system_id != 0) {
        thread.last_state =
            new (VG_(malloc)("heapscope", sizeof(RestingThread))) RestingThread(state_of(id));
    }
}

void in_forked_child(ThreadId id) {
    threads->clear();
    on_started(id);
}

}  // namespace

inspect::RestingThreads ProgramThreads::bring_to_rest() {
    inspect::RestingThreads resting;
    for (ThreadId id = 0; id < threads->size(); ++id) {
        if (const RestingThread* last_state = thread_of(id).last_state) {
            resting.threads.push_back(*last_state);
        } else if (thread_of(id).is_living) {
            resting.threads.push_back(state_of(id, id == requester_));
        }
    }
    return resting;
}

void start_following_threads() {
    threads.create();
    VG_(track_pre_thread_ll_create)(on_created);
    VG_(track_pre_thread_first_insn)(on_started);
    VG_(track_pre_thread_ll_exit)(on_ended);
    VG_(atfork)(nullptr, nullptr, in_forked_child);
}

void note_thread_exit(ThreadId thread) {
    thread_of(thread).is_living = false;
}

void note_process_exit(ThreadId thread) {
    thread_of(thread).has_asked_to_end_process = true;
}

// All else that ends a thread happens outside translated code.
void note_if_faulted(ThreadId thread) {
    if (VG_(is_exiting)(thread) != 0) [[unlikely]] {
        thread_of(thread).has_faulted = true;
    }
}

}  // namespace heapscope::tool
