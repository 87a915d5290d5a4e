// When the whole heap reaches a limit.
#pragma once

#include "heapscope/analysis/growth/findings.h"
#include "heapscope/analysis/growth/span.h"

namespace heapscope::growth {

struct LimitForecast {
    std::int64_t limit = 0;
    double heap_bytes = 0;       ///< at the end, with the unrecorded and inherited blocks
    std::optional<double> time;  ///< a step or a time; nothing if the limit is not in sight
    bool already_reached = false;
    bool speeds_up = false;
    /// Sites grow, but as much is freed elsewhere.
    bool is_offset = false;
};

LimitForecast forecast(const profile::Profile& profile, const Span& span, const Series& series,
                       const Findings& found, std::int64_t limit);

}  // namespace heapscope::growth
