#include "heapscope/attach/safe_point.h"

#include <linux/futex.h>
#include <sys/syscall.h>

#include <algorithm>
#include <span>

namespace heapscope::attach {
namespace {

bool is_c_library(const StackFrame& frame) {
    return frame.kind == CodeKind::c_library;
}

using Frames = std::span<const StackFrame>;

/// These hold none of the locks at any time, neither while they sleep nor while they call back.
bool is_harmless_entry(const ProcessImage& image, const StackFrame& frame) {
    constexpr std::array names{"accept",
                               "accept4",
                               "clock_nanosleep",
                               "epoll_pwait",
                               "epoll_wait",
                               "ftw",
                               "nanosleep",
                               "nftw",
                               "pause",
                               "poll",
                               "ppoll",
                               "pselect",
                               "pthread_barrier_wait",
                               "pthread_mutex_lock",
                               "pthread_sigmask",
                               "read",
                               "select",
                               "sigprocmask",
                               "sigsuspend",
                               "sleep",
                               "usleep",
                               "wait4",
                               "waitpid"};
    const std::uintptr_t function = image.exported_function_at(frame.address);
    return function != 0 && std::ranges::any_of(names, [&](const char* name) {
               return image.c_function(name) == function;
           });
}

/// Whether every call into the C library among the frames is harmless. The frames include no signal
/// frame. The outermost ones are skipped, since there the library has called the program to start a
/// thread or a handler.
bool has_only_harmless_calls(const ProcessImage& image, Frames frames) {
    // The last frame of the main thread is the executable's entry point.
    for (std::size_t at = 0; at + 2 < frames.size(); ++at) {
        if (is_c_library(frames[at]) && !is_c_library(frames[at + 1]) &&
            !is_harmless_entry(image, frames[at])) {
            return false;
        }
    }
    return true;
}

/// Checks the frames outside the innermost call of the C library. A signal frame is not ruled out,
/// because PostgreSQL forks in its handlers, so its children always have one on their stacks.
bool are_callers_safe(const ProcessImage& image, Frames frames) {
    const auto handler_end = std::ranges::adjacent_find(
        frames,
        [](const auto& one, const auto& next) { return one.is_at_signal && next.is_at_signal; });
    if (handler_end == frames.end()) {
        return std::ranges::none_of(frames, &StackFrame::is_at_signal) &&
               has_only_harmless_calls(image, frames);
    }
    std::vector<StackFrame> interrupted(handler_end + 1, frames.end());
    interrupted.front().is_at_signal = false;
    return has_only_harmless_calls(image, {frames.begin(), handler_end + 1}) &&
           !std::ranges::all_of(interrupted, is_c_library) && are_callers_safe(image, interrupted);
}

/// The kernel must see such a sequence being interrupted, so that it can abort it.
bool is_in_restartable_sequence(const Target& target, pid_t id) {
    // Older headers lack this request.
    constexpr int get_rseq_configuration = 0x420f;
    constexpr std::uintptr_t sequence_offset = 8;
    std::array<std::uintptr_t, 3> area{};
    std::uintptr_t sequence = 0;
    return syscall(SYS_ptrace, get_rseq_configuration, id, sizeof area, &area) > 0 &&
           area[0] != 0 && target.read(area[0] + sequence_offset, &sequence, sizeof sequence) &&
           sequence != 0;
}

/// The C library waits for its own locks with the plain operation, and may hold others meanwhile.
bool may_wait_for_lock(const native::SystemCall& call) {
    return call.number == SYS_futex && (call.arguments[1] & FUTEX_CMD_MASK) != FUTEX_WAIT_BITSET;
}

/// Recognises a function such as `memcpy`: the variant for this processor is not exported, and has
/// pushed nothing on the stack.
bool is_in_string_function(const Target& target, const ProcessImage& image,
                           const native::SystemCall& call, const StackFrame& caller) {
    std::uintptr_t top = 0;
    return target.read(call.stack_pointer, &top, sizeof top) && top == caller.address + 1 &&
           image.exported_function_at(call.instruction) == 0;
}

}  // namespace

bool has_stack_room(const Target& target, const std::vector<Mapping>& mappings,
                    const native::SavedRegisters& registers, std::size_t bytes) {
    const Mapping* stack = item_at(mappings, registers.rsp);
    if (stack == nullptr) {
        return false;
    }
    const std::uintptr_t lowest = registers.rsp - bytes;
    if (char byte = 0; stack->path == "[stack]") {
        // The main thread's stack grows when it is read.
        return target.read(lowest, &byte, 1);
    }
    // Any other stack reaches from a guard up to its thread's descriptor. Without a guard, the
    // kernel may have merged heap memory with the descriptor's mapping.
    constexpr std::size_t largest_guard = 1 << 20;
    const Mapping* guard = item_at(mappings, stack->range.begin - 1);
    return guard != nullptr && guard->permissions == "---p" &&
           guard->range.size() <= largest_guard && stack->range.contains(lowest) &&
           stack->range.contains(registers.fs_base) && registers.fs_base > registers.rsp;
}

bool is_at_safe_point(const Target& target, const ProcessImage& image, pid_t id,
                      const native::SystemCall& call, bool was_asleep) {
    const std::vector<StackFrame> frames = image.stack_of(id);
    if (frames.empty() || std::ranges::any_of(frames, [](const StackFrame& frame) {
            return frame.kind == CodeKind::loader || frame.kind == CodeKind::allocator;
        })) {
        return false;
    }
    const auto program = std::ranges::find_if(
        frames, [](const StackFrame& frame) { return !is_c_library(frame) || frame.is_at_signal; });
    if (!are_callers_safe(image, {program, frames.end()})) {
        return false;
    }
    if (program == frames.begin()) {
        return !is_in_restartable_sequence(target, id);
    }
    if (is_harmless_entry(image, program[-1])) {
        return true;
    }
    const bool is_called_directly = program == frames.begin() + 1 && program != frames.end();
    if (call.number < 0) {
        return is_called_directly && is_in_string_function(target, image, call, *program);
    }
    return effect_of_stop(call, target).kind != native::StopEffect::Kind::unknown &&
           (is_called_directly || (was_asleep && !may_wait_for_lock(call)));
}

}  // namespace heapscope::attach
