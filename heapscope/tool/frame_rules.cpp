// The core does not show its call frame information, but it will apply it to any registers. So a
// rule is learnt from one step over a mock stack, in which each word says where it lies, and the
// stack and frame pointers lead to different places.
#include "heapscope/tool/frame_rules.h"

#include <array>

#include "heapscope/base/address_range.h"
#include "heapscope/tool/core.h"

#if HS_KNOWS_GUEST
namespace heapscope::tool {

using recorder::FrameRule;

namespace {

/// The lowest word that the step reads, which is where the saved registers begin. They lie at the
/// top of a frame on amd64, but can be anywhere in it on arm64.
Addr lowest_read(const UnwindRegisters& callee, Addr caller_stack_pointer, Addr stack_end) {
    Addr enough = callee.stack_pointer;
    Addr too_high = caller_stack_pointer;
    while (too_high - enough >= 2 * word_bytes) {
        const Addr middle = enough + (too_high - enough) / (2 * word_bytes) * word_bytes;
        UnwindRegisters step = callee;
        (VG_(use_CF_info)(&step, middle, stack_end) != 0 ? enough : too_high) = middle;
    }
    return enough;
}

}  // namespace

FrameRule learn_frame_rule(std::uintptr_t instruction, std::uintptr_t stack_pointer,
                           std::uintptr_t frame_pointer, std::uintptr_t stack_end) {
    const UnwindRegisters callee{
        .instruction = instruction, .stack_pointer = stack_pointer, .frame_pointer = frame_pointer};
    UnwindRegisters real = callee;
    if (VG_(use_CF_info)(&real, stack_pointer, stack_end) == 0 ||
        real.stack_pointer <= stack_pointer) {
        return {};
    }

    // Each word holds the complement of its address, which no rule can follow as a pointer.
    std::array<Addr, 128> mock;
    for (Addr& word : mock) {
        word = ~reinterpret_cast<Addr>(&word);
    }
    const auto place = [&](std::size_t index) { return reinterpret_cast<Addr>(&mock[index]); };
    const AddressRange in_mock{place(0), place(mock.size() - 1)};
    const Addr depth = real.stack_pointer - lowest_read(callee, real.stack_pointer, stack_end);
    const Addr by_stack_pointer = place(0) + depth;
    const Addr by_frame_pointer = place(mock.size() / 2) + depth;
    const Addr above_stack_pointer = real.stack_pointer - stack_pointer;
    const Addr above_frame_pointer = real.stack_pointer - frame_pointer;
    const Addr mock_frame_pointer = by_frame_pointer - above_frame_pointer;
    UnwindRegisters step{.instruction = instruction,
                         .stack_pointer = by_stack_pointer - above_stack_pointer,
                         .frame_pointer = mock_frame_pointer};
    if (VG_(use_CF_info)(&step, in_mock.begin, in_mock.end) == 0 ||
        !in_mock.contains(~step.instruction)) {
        return {};
    }

    const bool stack_based = step.stack_pointer == by_stack_pointer;
    const Addr offset = stack_based ? above_stack_pointer : above_frame_pointer;
    const bool is_saved = in_mock.contains(~step.frame_pointer);
    if ((!stack_based && step.stack_pointer != by_frame_pointer) ||
        std::max(offset, depth) > INT32_MAX ||
        (!is_saved && step.frame_pointer != mock_frame_pointer)) {
        return {};
    }
    const auto where = [&](Addr value) {
        return static_cast<std::int32_t>(~value - step.stack_pointer);
    };
    return {.base = stack_based ? FrameRule::Base::stack_pointer : FrameRule::Base::frame_pointer,
            .caller_offset = static_cast<std::int32_t>(offset),
            .saved_frame_pointer = is_saved ? where(step.frame_pointer) : 0,
            .saved_return_address = where(step.instruction)};
}

}  // namespace heapscope::tool
#endif
