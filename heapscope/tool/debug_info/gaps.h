// Tracks what is missing from each object's debug information. The user is warned of a gap only
// once the object appears in a recorded stack.
#pragma once

#include "heapscope/recorder/stacks/frames.h"

namespace heapscope::tool::debug_info {

enum class Gap : std::uint8_t {
    unreadable,
    file_lost,
    compressed,
    damaged,
    split_file_missing,
    inlined_names_missing,
};

void note_gap(std::string_view object, Gap gap);
void warn_of_gaps_in(std::span<const recorder::FrameId> stack);

}  // namespace heapscope::tool::debug_info
