// Carries out the commands of `heapscope ctl`.
#pragma once

#include "heapscope/protocol/control.h"
#include "heapscope/recorder/recorder.h"

namespace heapscope::recorder {

/// The answer is lines of `key: value`, or one of `error: cause`.
TextBuffer run_control_command(Recorder& recorder, protocol::ControlCommand command,
                               std::string_view argument);

}  // namespace heapscope::recorder
