#include "heapscope/analysis/growth/sampling.h"

#include <algorithm>
#include <numeric>

#include "heapscope/analysis/growth/teardown.h"

namespace heapscope::growth {
namespace {

using profile::Profile;
using profile::State;

/// About what the last output and the way out of a program take.
constexpr double exit_instructions = 20'000;

/// The last tenth of a run may be spent on output.
constexpr double grace_share = 0.1;

struct Sample {
    std::size_t state = 0;
    double time = 0;
    std::int64_t bytes = 0;
};

using Samples = std::vector<Sample>;

bool goes_by_the_clock(const Profile& profile) {
    const auto timed = std::ranges::count(profile.states, profile::StateKind::timed, &State::kind);
    return static_cast<std::size_t>(timed) >= min_steps;
}

/// One sample for each moment, from the first at which anything is held.
Samples samples_of(const Profile& profile, bool by_the_clock) {
    Samples samples;
    for (std::size_t index = 0; index < profile.states.size(); ++index) {
        const State& state = profile.states[index];
        const bool wanted = state.is_snapshot() || index + 1 == profile.states.size();
        if (!wanted || (samples.empty() && state.bytes() == 0 && state.blocks() == 0)) {
            continue;
        }
        const auto time = static_cast<double>(
            by_the_clock ? state.gauges[profile::Gauge::wall_us] / 1000 : state.time());
        if (samples.empty() || time > samples.back().time) {
            samples.push_back({index, time, state.bytes()});
        } else if (state.has_stacks || !profile.states[samples.back().state].has_stacks) {
            samples.back() = {index, samples.back().time, state.bytes()};
        }
    }
    return samples;
}

/// How many samples come before the program's last frees, which would hide all that had grown.
std::size_t before_teardown(const Samples& samples, std::string_view time_unit) {
    std::size_t kept = samples.size();
    std::size_t last_rise = samples.size() - 1;
    for (; last_rise > 0 && samples[last_rise].bytes <= samples[last_rise - 1].bytes; --last_rise) {
        if (samples[last_rise].bytes < samples[last_rise - 1].bytes) {
            kept = last_rise;
        }
    }
    const double end = samples.back().time;
    if (time_unit == "i" && end - samples[last_rise].time <= exit_instructions) {
        return last_rise + 1;
    }
    // Counted in bytes, freeing takes as long as allocating did.
    const double longest_share = time_unit == "B" ? 0.55 : 1.0 / 3;
    const bool brief = end - samples[kept - 1].time <= longest_share * (end - samples[0].time);
    return brief ? kept : samples.size();
}

/// The first and the last state that the switch was on at, or at some time since the state before.
std::pair<std::size_t, std::size_t> recorded_states(const Profile& profile) {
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

}  // namespace

Sampling sample_steps(std::vector<std::size_t> states) {
    Sampling sampling{.states = std::move(states)};
    sampling.positions.resize(sampling.states.size());
    std::iota(sampling.positions.begin(), sampling.positions.end(), 0);
    return sampling;
}

Sampling while_recording(const Profile& profile, const Sampling& steps) {
    const auto [first, last] = recorded_states(profile);
    // Each end keeps the step next to the recorded ones, to measure from or up to.
    auto begin = std::ranges::lower_bound(steps.states, first);
    auto end = std::ranges::lower_bound(steps.states, last);
    begin -= begin != steps.states.begin() ? 1 : 0;
    end += end != steps.states.end() ? 1 : 0;
    Sampling sampling = sample_steps({begin, std::max(begin, end)});
    if (end != steps.states.end() && sampling.states.size() >= min_steps) {
        const auto of_the_run = steps.states.end() - most_teardown_steps - 1;
        const bool tears_down = end <= of_the_run && profile.states[steps.states.back()].blocks() <
                                                         profile.states[*of_the_run].blocks();
        sampling.states.push_back(tears_down ? *of_the_run : steps.states.back());
        sampling.positions.push_back(sampling.positions.back() + 1);
    }
    sampling.origin = static_cast<double>(begin - steps.states.begin());
    return sampling;
}

Sampling sample_over_time(const Profile& profile) {
    const bool by_the_clock = goes_by_the_clock(profile);
    Sampling sampling{.time_unit = by_the_clock ? "ms" : profile.process.time_unit};
    Samples samples = samples_of(profile, by_the_clock);
    if (profile.complete && !samples.empty()) {
        const std::size_t kept = before_teardown(samples, sampling.time_unit);
        sampling.teardown = samples.size() - kept;
        samples.resize(kept);
    }
    const auto lacks_stacks = [&](const Sample& sample) {
        return !profile.states[sample.state].has_stacks;
    };
    const auto bare = static_cast<std::size_t>(std::ranges::count_if(samples, lacks_stacks));
    sampling.totals_only = bare > 0 && samples.size() - bare < min_steps;
    if (!sampling.totals_only) {
        std::erase_if(samples, lacks_stacks);
    }
    sampling.origin = samples.empty() ? 0 : samples[0].time;
    for (const Sample& sample : samples) {
        sampling.states.push_back(sample.state);
        sampling.positions.push_back(sample.time - sampling.origin);
        sampling.grace = grace_share * sampling.positions.back();
    }
    if (sampling.time_unit == "i") {
        sampling.grace = std::max(sampling.grace, exit_instructions / 4);
    }
    return sampling;
}

}  // namespace heapscope::growth
