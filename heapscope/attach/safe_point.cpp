#include "heapscope/attach/safe_point.h"

#include <linux/futex.h>
#include <sys/syscall.h>

#include <algorithm>

namespace heapscope::attach {
namespace {

bool is_c_library(const StackFrame& frame) {
    return frame.kind == CodeKind::c_library;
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

/// Such as `memcpy`: a variant that has no name of its own, and has saved nothing on the stack.
bool is_in_string_function(const Target& target, const ProcessImage& image,
                           const native::SystemCall& call, const StackFrame& caller) {
    std::uintptr_t top = 0;
    return target.read(call.stack_pointer, &top, sizeof top) && top == caller.address + 1 &&
           !image.is_in_exported_function(call.instruction);
}

}  // namespace

bool has_stack_room(const Target& target, const std::vector<Mapping>& mappings,
                    const native::SavedRegisters& registers, std::size_t bytes) {
    const auto stack = std::ranges::find_if(
        mappings, [&](const Mapping& mapping) { return mapping.range.contains(registers.rsp); });
    if (stack == mappings.end()) {
        return false;
    }
    const std::uintptr_t lowest = registers.rsp - bytes;
    // The main stack grows when it is read. Any other has its thread's descriptor at the top.
    char byte = 0;
    return stack->name == "[stack]"
               ? target.read(lowest, &byte, 1)
               : stack->range.contains(lowest) && stack->range.contains(registers.fs_base) &&
                     registers.fs_base > registers.rsp;
}

bool is_at_safe_point(const Target& target, const ProcessImage& image, pid_t id,
                      const native::SystemCall& call, bool was_asleep) {
    const std::vector<StackFrame> frames = image.stack_of(id);
    if (frames.empty() || std::ranges::any_of(frames, [](const StackFrame& frame) {
            return frame.is_interrupted || frame.kind == CodeKind::loader ||
                   frame.kind == CodeKind::allocator;
        })) {
        return false;
    }
    // The C library may be at both ends. In the middle it has called back, perhaps with a lock.
    const auto program = std::ranges::find_if_not(frames, is_c_library);
    if (!std::all_of(std::find_if(program, frames.end(), is_c_library), frames.end(),
                     [&](const StackFrame& frame) {
                         return is_c_library(frame) || &frame == &frames.back();
                     })) {
        return false;
    }
    if (program == frames.begin()) {
        return !is_in_restartable_sequence(target, id);
    }
    const bool is_called_directly = program == frames.begin() + 1 && program != frames.end();
    if (call.number < 0) {
        return is_called_directly && is_in_string_function(target, image, call, *program);
    }
    return effect_of_stop(call, target).kind != native::StopEffect::Kind::unknown &&
           (is_called_directly || (was_asleep && !may_wait_for_lock(call)));
}

}  // namespace heapscope::attach
