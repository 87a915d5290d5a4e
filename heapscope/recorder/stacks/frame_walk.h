#pragma once

#include "heapscope/base/return_address.h"
#include "heapscope/recorder/stacks/stack_cache.h"

namespace heapscope::recorder {

/// How to step from a frame to its caller's: the call frame information of one address, in the
/// forms that compilers emit for all but a few functions.
struct FrameRule {
    enum class Base : std::uint8_t { other, stack_pointer, frame_pointer };

    FrameId frame = FrameId::none;
    Base base = Base::other;
    /// From the base to the caller's stack pointer.
    std::int32_t caller_offset = 0;
    /// From there to the saved frame pointer; 0 if the register is unchanged.
    std::int32_t saved_frame_pointer = 0;
    /// From the same place to the return address.
    std::int32_t saved_return_address = -8;
};

struct WalkStart {
    std::uintptr_t instruction;
    std::uintptr_t stack_pointer;
    /// Where the frame pointer register is kept: the same place for every walk of a thread.
    const std::uintptr_t* frame_pointer;
    /// The end of the readable stack.
    std::uintptr_t stack_end;
};

/// Unwinds into `builder`, and lists in `reads` all that the result depends on. Returns false at a
/// frame that needs a full unwinder. `rule_at(instruction, stack_pointer, frame_pointer)` gives
/// the rules.
template <typename RuleAt>
bool walk_frames(WalkStart at, RuleAt rule_at, StackBuilder& builder,
                 Vector<StackCache::Read>& reads) {
    constexpr std::uintptr_t word = sizeof(std::uintptr_t);
    builder.reset();
    reads.clear();
    const auto read = [&](const std::uintptr_t* address) {
        return reads.push_back({address, *address}).value;
    };
    for (;;) {
        const FrameRule rule = rule_at(at.instruction, at.stack_pointer, *at.frame_pointer);
        if (!builder.add(rule.frame)) {
            return true;
        }
        if (rule.base == FrameRule::Base::other) {
            return false;
        }
        const std::uintptr_t caller =
            static_cast<std::uintptr_t>(rule.caller_offset) +
            (rule.base == FrameRule::Base::frame_pointer ? read(at.frame_pointer)
                                                         : at.stack_pointer);
        const std::uintptr_t saved = caller + static_cast<std::uintptr_t>(rule.saved_frame_pointer);
        const std::uintptr_t link = caller + static_cast<std::uintptr_t>(rule.saved_return_address);
        if (caller < at.stack_pointer + word || caller > at.stack_end ||
            std::min(saved, link) < at.stack_pointer || std::max(saved, link + word) > caller) {
            return false;
        }
        if (rule.saved_frame_pointer != 0) {
            at.frame_pointer = reinterpret_cast<const std::uintptr_t*>(saved);
        }
        const std::uintptr_t return_address =
            without_signature(read(reinterpret_cast<const std::uintptr_t*>(link)));
        if (return_address <= 1) {
            return true;
        }
        at.instruction = return_address - 1;
        at.stack_pointer = caller;
    }
}

}  // namespace heapscope::recorder
