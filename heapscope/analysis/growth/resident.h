// The verdict on the program's resident size, which can climb while every site is level.
#pragma once

#include "heapscope/analysis/growth/resident_parts.h"
#include "heapscope/analysis/growth/trend.h"

namespace heapscope::growth {

/// Rates and positions are in the span's units.
struct Resident {
    Verdict verdict = Verdict::undecided;
    std::size_t samples = 0;  ///< how many of the span's were measured
    double bytes_rate = 0;    ///< 0 if steady, or if there are too few samples
    double detectable_rate = 0;
    /// It swings up and down, which can hide a rise of `detectable_rate`.
    bool is_noisy = false;
    std::int64_t first_bytes = 0;
    std::int64_t last_bytes = 0;
    /// When it reaches the limit, if one was given and is in sight.
    std::optional<double> limit_time;
    bool reached_limit = false;
    ResidentRise rise;  ///< if it rises, or has levelled off

    bool rises() const { return bytes_rate > 0; }
    /// Whether it is steady now, but well above where it began.
    bool has_levelled_off() const;
};

/// Nothing if the profile has no resident sizes, or is that of one thread.
std::optional<Resident> judge_resident(const analysis::CodeModel& code, const Span& span,
                                       std::optional<std::int64_t> limit);

}  // namespace heapscope::growth
