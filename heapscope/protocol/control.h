// The commands of `heapscope ctl`, whichever way they reach the process.
#pragma once

#include <cstdint>
#include <string_view>

namespace heapscope::protocol {

enum class ControlCommand : std::uint8_t {
    start,
    stop,
    request_snapshot,
    stats,
    release,
    inspect,
    detach
};

/// In the order of `ControlCommand`.
inline constexpr std::string_view control_command_names =
    "start stop request_snapshot stats release inspect detach";

/// Native mode handles this command itself, so it never reaches the recorder.
inline constexpr std::string_view detach_command = "detach";

}  // namespace heapscope::protocol
