// Phrases and sentences on growth that the text, `check` and the HTML page share. They are not yet
// printable.
#pragma once

#include "heapscope/analysis/growth/merged.h"
#include "heapscope/report/growth/resident.h"

namespace heapscope::report {

/// `growing by 4 B a step, over 100 steps of the series "step"`. Unless that is
/// growing, it goes on to say if the resident size rises.
std::string describe_verdict(const growth::Summary& process, Advice advice = Advice::given);

/// For a process that lacks the series asked for, or has none: what it has instead.
std::string describe_missing_series(const growth::Summary& process);

/// The clauses of a cause's headline: `+2.93 KiB a step`, `in 6 stacks`, `on ranks 0-1`.
std::vector<std::string> describe_rate(const growth::Cause& cause,
                                       std::span<const growth::Summary> processes);

/// `+2.93 KiB a step`
std::string describe_bytes_rate(double rate, const growth::Summary& process);

/// `linear: +1 block a step, from step 1`
std::string describe_pattern(const growth::Site& site, const growth::Summary& process);

/// `38 blocks from the first 48 steps are still alive; the others live about 8 steps`
std::string describe_ages(const growth::Ages& ages, const growth::Summary& process);

/// What --ignore left out: `+4.26 KiB a step, in 19 stacks`.
std::string describe_ignored(const growth::MergedGrowth& merged);

/// `400 B in 100 blocks`
std::string describe_last_size(const growth::Site& site);

/// The forecast, what the verdict rests on, and what would sharpen it.
std::vector<std::string> growth_footnotes(const growth::Summary& process);

/// `--snapshot-at=Plate::diffuse`, quoted for a shell where that is needed.
std::string snapshot_option(const growth::StepFunction& function);

/// The sentence that leads up to that option.
std::string describe_step_function(const growth::StepFunction& function);

/// `4 B`, `0.25 B`, `1.50 KiB`
std::string format_fractional_size(double bytes);

}  // namespace heapscope::report
