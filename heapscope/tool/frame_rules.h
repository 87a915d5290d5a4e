#pragma once

#include "heapscope/recorder/stacks/frame_walk.h"

namespace heapscope::tool {

/// The rule of the frame with these registers, learnt from the core's unwinder; its `frame` is left
/// for the caller to set.
recorder::FrameRule learn_frame_rule(std::uintptr_t instruction, std::uintptr_t stack_pointer,
                                     std::uintptr_t frame_pointer, std::uintptr_t stack_end);

}  // namespace heapscope::tool
