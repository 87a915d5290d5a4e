// The core does not show its call frame information, but it will apply it to any registers. So a
// rule is learnt from one step over a mock stack, in which each word says where it lies, and the
// stack and frame pointers lead to different places.
#include "heapscope/tool/frame_rules.h"

#include <array>

#include "heapscope/tool/core.h"

#if HS_FAST_PATHS
namespace heapscope::tool {

using recorder::FrameRule;

FrameRule learn_frame_rule(std::uintptr_t instruction, std::uintptr_t stack_pointer,
                           std::uintptr_t frame_pointer, std::uintptr_t stack_end) {
    UnwindRegisters real{instruction, stack_pointer, frame_pointer};
    if (VG_(use_CF_info)(&real, stack_pointer, stack_end) == 0) {
        return {};
    }

    // Each word holds the complement of its address, which no rule can follow as a pointer.
    std::array<Addr, 128> mock;
    for (Addr& word : mock) {
        word = ~reinterpret_cast<Addr>(&word);
    }
    const auto place = [&](std::size_t index) { return reinterpret_cast<Addr>(&mock[index]); };
    const Addr by_stack_pointer = place(mock.size() / 2 - 2);
    const Addr by_frame_pointer = place(mock.size() - 2);
    const Addr above_stack_pointer = real.stack_pointer - stack_pointer;
    const Addr above_frame_pointer = real.stack_pointer - frame_pointer;
    const Addr mock_frame_pointer = by_frame_pointer - above_frame_pointer;
    UnwindRegisters step{instruction, by_stack_pointer - above_stack_pointer, mock_frame_pointer};
    if (VG_(use_CF_info)(&step, place(0), place(mock.size() - 1)) == 0 ||
        ~step.instruction != step.stack_pointer - sizeof(Addr)) {
        return {};
    }

    const bool stack_based = step.stack_pointer == by_stack_pointer;
    const Addr offset = stack_based ? above_stack_pointer : above_frame_pointer;
    const Addr saved_at = ~step.frame_pointer;
    const bool is_saved = saved_at >= place(0) && saved_at < step.stack_pointer;
    if ((!stack_based && step.stack_pointer != by_frame_pointer) || offset > INT32_MAX ||
        (!is_saved && step.frame_pointer != mock_frame_pointer)) {
        return {};
    }
    return {.base = stack_based ? FrameRule::Base::stack_pointer : FrameRule::Base::frame_pointer,
            .caller_offset = static_cast<std::int32_t>(offset),
            .saved_frame_pointer =
                is_saved ? static_cast<std::int32_t>(saved_at - step.stack_pointer) : 0};
}

}  // namespace heapscope::tool
#endif
