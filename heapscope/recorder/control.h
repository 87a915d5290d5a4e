// The commands of `heapscope ctl`, whichever way they reach the process.
#pragma once

#include "heapscope/recorder/recorder.h"

namespace heapscope::recorder {

enum class ControlCommand : std::uint8_t { start, stop, request_snapshot, stats, release };

/// In the order of `ControlCommand`.
inline constexpr std::string_view control_command_names =
    "start stop request_snapshot stats release";

/// The answer is lines of `key: value`, or one of `error: cause`.
TextBuffer run_control_command(Recorder& recorder, ControlCommand command,
                               std::string_view argument);

}  // namespace heapscope::recorder
