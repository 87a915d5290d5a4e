// When the whole heap, alone or with the mappings and stacks, reaches a limit.
#pragma once

#include "heapscope/analysis/growth/findings.h"
#include "heapscope/analysis/growth/tracks.h"

namespace heapscope::growth {

/// One kind of memory, with the verdict on it.
struct JudgedKind {
    profile::MemoryKind kind = profile::MemoryKind::heap;
    SiteTracks tracks;
    Findings found;
};

struct LimitForecast {
    std::int64_t limit = 0;
    /// The size at the end, including unrecorded and inherited blocks. It is unknown after an
    /// attach.
    std::optional<double> bytes;
    std::optional<double> time;  ///< a step or a time; nothing if the limit is not in sight
    bool already_reached = false;
    bool speeds_up = false;
    /// Sites grow, but as much is freed elsewhere.
    bool is_offset = false;
};

/// Forecasts when the sum of these kinds of memory reaches `limit`.
LimitForecast forecast(const profile::Profile& profile, const Span& span,
                       std::span<const JudgedKind> kinds, std::int64_t limit);

}  // namespace heapscope::growth
