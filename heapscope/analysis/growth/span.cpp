#include "heapscope/analysis/growth/span.h"

#include <algorithm>

#include "heapscope/analysis/growth/thresholds.h"
#include "heapscope/analysis/inspections/choice.h"

namespace heapscope::growth {
namespace {

using profile::Inspection;
using profile::Profile;
using profile::State;

/// The state in which recording stopped after the last step, or else the last of the range.
std::size_t stop_after(const Profile& profile, std::size_t step, StateRange range) {
    const std::size_t last = std::min(range.last, profile.states.size() - 1);
    std::size_t stop = std::min(step + 1, last);
    while (stop < last && profile.states[stop].recording) {
        ++stop;
    }
    return stop;
}

}  // namespace

bool Span::is_too_brief() const {
    return time_unit == "ms" && length() < threshold::milliseconds;
}

double Span::time_at(double position) const {
    const auto sample = std::ranges::lower_bound(positions, position) - positions.begin();
    return times[std::min(static_cast<std::size_t>(sample), times.size() - 1)];
}

void Span::keep_first(std::size_t count) {
    teardown += whole_steps() - count;
    teardown_room -= std::min(teardown_room, whole_steps() - count);
    open_end = OpenEnd::none;
    states.resize(count);
    times.resize(count);
    positions.resize(count);
}

StateRange recorded_states(const Profile& profile) {
    std::size_t first = profile.states.size();
    std::size_t last = 0;
    const State none{.recording = false};
    const State* before = &none;
    auto change = profile.recording_changes.begin();
    for (std::size_t index = 0; index < profile.states.size(); ++index) {
        const State& state = profile.states[index];
        bool recorded = state.recording || before->recording ||
                        state.totals[profile::Counter::allocated_blocks] !=
                            before->totals[profile::Counter::allocated_blocks];
        for (; change != profile.recording_changes.end() &&
               change->wall_us <= state.gauges[profile::Gauge::wall_us];
             ++change) {
            recorded = recorded || change->on;
        }
        if (recorded) {
            first = std::min(first, index);
            last = index;
        }
        before = &state;
    }
    return {first, last};
}

Span span_of_steps(const Profile& profile, std::span<const std::size_t> steps, StateRange range) {
    const auto first = std::ranges::lower_bound(steps, range.first);
    const auto last = std::max(first, std::ranges::upper_bound(steps, range.last));
    const StateRange recorded = recorded_states(profile);
    // The step before recording began is the one to measure from.
    auto begin = std::lower_bound(first, last, recorded.first);
    begin -= begin != first ? 1 : 0;
    // The first state after recording stopped ends an incomplete step, which is left out.
    const bool has_stopped = !profile.states[recorded.last].recording;
    const auto end =
        std::max(begin, std::lower_bound(first, last, recorded.last + (has_stopped ? 0 : 1)));

    Span span{.range = range,
              .unrecorded_steps = static_cast<std::size_t>((last - first) - (end - begin))};
    const auto add = [&](std::size_t state) {
        span.positions.push_back(static_cast<double>(span.states.size()));
        span.times.push_back(static_cast<double>(begin - steps.begin()) + span.positions.back());
        span.states.push_back(state);
    };
    std::for_each(begin, end, add);
    const auto later = static_cast<std::size_t>(last - end);
    span.teardown_room = profile.was_detached() ? 0
                                                : threshold::teardown_steps -
                                                      std::min(threshold::teardown_steps, later);
    if (later > threshold::teardown_steps) {
        span.open_end = OpenEnd::later_steps;
        add(*(last - 1 - threshold::teardown_steps));
    } else if (begin != end) {
        if (const std::size_t stop = stop_after(profile, *(end - 1), range); stop > *(end - 1)) {
            span.open_end = OpenEnd::stop;
            add(stop);
        }
    }
    return span;
}

std::vector<const Inspection*> usable_inspections(const Profile& profile, StateRange range,
                                                  std::size_t last_state) {
    std::vector<const Inspection*> usable;
    for (const Inspection& inspection : profile.inspections) {
        // A step's inspection has the state after the step's own.
        const bool is_in_range =
            range.contains(inspection.state) || range.contains(inspection.state - 1);
        if (is_in_range && !analysis::is_in_teardown(profile, inspection, last_state)) {
            usable.push_back(&inspection);
        }
    }
    return usable;
}

}  // namespace heapscope::growth
