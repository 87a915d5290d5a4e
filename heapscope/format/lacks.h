// The ways in which a profile can be incomplete. Each such lack has a code: either that of the
// warning which the run printed, or one that a reader assigns.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace heapscope::format {

/// The most serious kind comes first.
enum class LackKind : std::uint8_t {
    memory,  ///< blocks or requests that were not counted
    ending,  ///< the rest of the run
    names,   ///< functions or lines; the bytes are right
};

namespace lack_code {
inline constexpr std::string_view incomplete = "incomplete";
inline constexpr std::string_view missing_ranks = "missing-ranks";
inline constexpr std::string_view unrecorded_process = "uncounted-process";
}  // namespace lack_code

/// A Massif file has no notes, so its `desc:` line has a word `lacks:CODE` for each lack.
inline constexpr std::string_view massif_lack_prefix = "lacks:";
/// If a run writes no profiles, a word `run:ID` in that line tells which files belong together.
inline constexpr std::string_view massif_run_prefix = "run:";

/// Whether the process may have meant to record, though its profile shows nothing of it.
constexpr bool hides_recording(std::string_view code) {
    return code == "requests-lost" || code == "requests-missed" ||
           code == lack_code::unrecorded_process;
}

/// Returns nothing for a warning that is only advice. New codes should use the prefixes below, so
/// that older readers classify them correctly.
constexpr std::optional<LackKind> kind_of_lack(std::string_view code) {
    if (code.starts_with("uncounted-") || code == "blocks-missed" || code == "deep-binding" ||
        code == "own-malloc" || hides_recording(code)) {
        return LackKind::memory;
    }
    if (code == lack_code::incomplete || code == lack_code::missing_ranks || code == "avx512") {
        return LackKind::ending;
    }
    return code.starts_with("names-") ? std::optional(LackKind::names) : std::nullopt;
}

}  // namespace heapscope::format
