// Which of a profile's states a verdict rests on.
#pragma once

#include "heapscope/profile/profile.h"

namespace heapscope::growth {

/// In less time than this, the clock's ticks are too coarse and most of them go to start-up.
inline constexpr double least_milliseconds = 100;

struct Sampling {
    std::vector<std::size_t> states;
    std::vector<double> positions;  ///< of each state, from 0
    double origin = 0;              ///< the step or the time of the first state
    double grace = 0;               ///< see `Curve`
    std::string time_unit;          ///< `i`, `B` or `ms`; empty for steps
    /// The states have no stacks, so the whole heap stands in for a site.
    bool totals_only = false;
    /// States at the end, in which the program only frees, that were left out.
    std::size_t teardown = 0;

    /// Counts the other states as the teardown.
    void keep_first(std::size_t count) {
        teardown += states.size() - count;
        states.resize(count);
        positions.resize(count);
    }

    double span() const { return positions.empty() ? 0 : positions.back(); }
    bool is_too_brief() const { return time_unit == "ms" && span() < least_milliseconds; }
};

Sampling sample_steps(std::vector<std::size_t> states);

/// `steps` without those before recording began, and with those after it ended folded into one:
/// nothing can rise in them, but their frees count, short of the teardown.
Sampling while_recording(const profile::Profile& profile, const Sampling& steps);

/// The snapshots from the first allocation up to the program's teardown.
Sampling sample_over_time(const profile::Profile& profile);

}  // namespace heapscope::growth
