// Which of a profile's states a verdict rests on.
#pragma once

#include "heapscope/analysis/growth/series.h"
#include "heapscope/profile/profile.h"

namespace heapscope::growth {

/// Positions in `Profile::states`, both included.
struct StateRange {
    std::size_t first = 0;
    std::size_t last = SIZE_MAX;

    bool contains(std::size_t state) const { return state >= first && state <= last; }
};

struct Span {
    StateRange range;  ///< the part of the run that was asked for
    std::vector<std::size_t> states;
    /// The step or the time of each state, as users know it.
    std::vector<double> times;
    /// The same from 0, and without the pauses.
    std::vector<double> positions;
    std::string time_unit;  ///< `i`, `B` or `ms`; empty for steps
    OpenEnd open_end = OpenEnd::none;
    double epilogue = 0;  ///< see `Series`
    /// The states have no stacks, so the whole heap stands in for a site.
    bool totals_only = false;

    // What was left out.
    std::size_t unrecorded_steps = 0;
    std::size_t teardown = 0;  ///< snapshots
    double idle_us = 0;

    /// How many of the last whole steps may prove to be the teardown.
    std::size_t teardown_room = 0;
    /// Over time, whether it runs up to the program's end, and so may hold a teardown.
    bool has_end = false;

    std::size_t whole_steps() const { return states.size() - (open_end != OpenEnd::none); }
    double length() const { return positions.empty() ? 0 : positions.back(); }
    /// Whether it is measured by the clock and shorter than `threshold::milliseconds`.
    bool is_too_brief() const;
    double time_at(double position) const;
    /// Keeps the first `count` samples, and counts the other whole steps as the teardown.
    void keep_first(std::size_t count);
};

/// The steps in `range` during which recording was on, and the stop after them.
Span span_of_steps(const profile::Profile& profile, std::span<const std::size_t> steps,
                   StateRange range);

/// Returns the inspections in `range` that come before the teardown.
/// `last_state` is the last that was judged.
std::vector<const profile::Inspection*> usable_inspections(const profile::Profile& profile,
                                                           StateRange range,
                                                           std::size_t last_state);

/// Returns the first and the last state at which recording was on, or had been since the previous
/// state.
StateRange recorded_states(const profile::Profile& profile);

}  // namespace heapscope::growth
