#include <algorithm>

#include "heapscope/analysis/growth/pauses.h"
#include "heapscope/analysis/growth/thresholds.h"

namespace heapscope::growth {
namespace {

using profile::Profile;
using profile::State;

struct Sample {
    std::size_t state = 0;
    double time = 0;
    double position = 0;
    double bytes = 0;
};

using Samples = std::vector<Sample>;

bool goes_by_the_clock(const Profile& profile) {
    const auto timed = std::ranges::count(profile.states, profile::StateKind::timed, &State::kind);
    return static_cast<std::size_t>(timed) >= threshold::samples;
}

/// One sample for each position, from the first at which anything is held.
Samples samples_of(const Profile& profile, StateRange range, std::span<const StateRange> pauses) {
    const bool by_the_clock = goes_by_the_clock(profile);
    Samples samples;
    double paused = 0;
    double time_before = 0;
    for (std::size_t index = range.first; index <= range.last; ++index) {
        const State& state = profile.states[index];
        const auto time = static_cast<double>(
            by_the_clock ? state.gauges[profile::Gauge::wall_us] / 1000 : state.time());
        const bool is_paused = std::ranges::any_of(
            pauses, [=](StateRange pause) { return index > pause.first && index <= pause.last; });
        paused += is_paused ? time - time_before : 0;
        time_before = time;
        const bool wanted = state.is_snapshot() || index == range.last;
        if (!wanted || (samples.empty() && state.bytes() == 0 && state.blocks() == 0)) {
            continue;
        }
        const Sample sample{index, time, time - paused, static_cast<double>(state.bytes())};
        if (samples.empty() || sample.position > samples.back().position) {
            samples.push_back(sample);
        } else if (state.has_stacks || !profile.states[samples.back().state].has_stacks) {
            samples.back() = {index, samples.back().time, samples.back().position, sample.bytes};
        }
    }
    return samples;
}

/// How many samples come before the program's last frees, which would hide all that had grown.
std::size_t before_teardown(const Samples& samples, std::string_view time_unit) {
    // Backwards, the heap climbs to where the clean-up began. Its own allocations are small dips.
    const double last = samples.back().bytes;
    std::size_t top = samples.size() - 1;
    std::size_t begin = top;
    for (; begin > 0; --begin) {
        const double high = samples[top].bytes;
        if (samples[begin - 1].bytes < high - threshold::epilogue * (high - last)) {
            break;
        }
        const double length = samples.back().position - samples[begin - 1].position;
        const double share =
            time_unit == "B" ? threshold::teardown_bytes : threshold::teardown_time;
        if (length > share * (samples.back().position - samples[0].position)) {
            break;
        }
        top = samples[begin - 1].bytes > high ? begin - 1 : top;
    }
    return top + 1;
}

}  // namespace

Span span_over_time(const Profile& profile, StateRange range) {
    Span span{.time_unit = goes_by_the_clock(profile) ? "ms" : profile.process.time_unit};
    const bool has_end = profile.complete && range.last >= profile.states.size() - 1;
    range.last = std::min(range.last, recorded_states(profile).last);
    Samples samples = samples_of(profile, range, {});
    if (has_end && !samples.empty()) {
        const std::size_t kept = before_teardown(samples, span.time_unit);
        span.teardown = samples.size() - kept;
        range.last = samples[kept - 1].state;
    }
    const std::vector<StateRange> pauses = find_long_pauses(profile, range, span.time_unit == "ms");
    for (const StateRange pause : pauses) {
        span.idle_us += wall_time_of(profile, pause);
    }
    samples = samples_of(profile, range, pauses);

    const auto lacks_stacks = [&](const Sample& sample) {
        return !profile.states[sample.state].has_stacks;
    };
    const auto bare = static_cast<std::size_t>(std::ranges::count_if(samples, lacks_stacks));
    span.totals_only = bare > 0 && samples.size() - bare < threshold::samples;
    if (!span.totals_only) {
        std::erase_if(samples, lacks_stacks);
    }
    for (const Sample& sample : samples) {
        span.states.push_back(sample.state);
        span.times.push_back(sample.time);
        span.positions.push_back(sample.position - samples[0].position);
    }
    span.epilogue = std::max(threshold::epilogue * span.length(),
                             span.time_unit == "i" ? threshold::exit_instructions : 0);
    return span;
}

}  // namespace heapscope::growth
