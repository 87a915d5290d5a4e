#include "heapscope/analysis/growth/span_over_time.h"

#include <algorithm>

#include "heapscope/analysis/growth/pauses.h"
#include "heapscope/analysis/growth/teardown.h"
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
    // Time that is counted in the heap's bytes stands still while only other memory moves.
    std::size_t timeless = 0;
    for (std::size_t i = 1; i < profile.states.size() && profile.process.time_unit == "B"; ++i) {
        const State& state = profile.states[i];
        timeless += state.is_sample && state.time() == profile.states[i - 1].time() ? 1 : 0;
    }
    return std::max(static_cast<std::size_t>(timed), timeless) >= threshold::samples;
}

/// One sample for each position, from the first that has a block or shows other memory moving.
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
        const bool wanted = state.is_snapshot() || state.is_sample || index == range.last;
        const bool has_begun = !samples.empty() || state.bytes() != 0 || state.blocks() != 0 ||
                               (state.is_sample && state.recording);
        if (!wanted || !has_begun) {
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

std::vector<Point> heap_of(const Samples& samples) {
    std::vector<Point> points;
    points.reserve(samples.size());
    for (const Sample& sample : samples) {
        points.push_back({sample.position, sample.bytes});
    }
    return points;
}

/// Whether mappings or the resident size keep rising in a pause. If so, the process is at work
/// although it hardly allocates.
bool keeps_rising(const Profile& profile, StateRange pause) {
    const auto mapped = [](const State& state) {
        return state.mappings.whole() + state.thread_stacks.whole();
    };
    const auto resident = [](const State& state) {
        return static_cast<double>(state.program_resident_bytes());
    };
    std::size_t rises = 0;
    const State* high = &profile.states[pause.first];
    for (std::size_t index = pause.first + 1; index <= pause.last; ++index) {
        if (const State& state = profile.states[index];
            mapped(state) > mapped(*high) ||
            resident(state) >= resident(*high) + threshold::resident_noise) {
            high = &state;
            ++rises;
        }
    }
    return rises >= threshold::samples;
}

}  // namespace

Span span_over_time(const Profile& profile, StateRange range) {
    Span span{.range = range,
              .time_unit = goes_by_the_clock(profile) ? "ms" : profile.process.time_unit};
    span.has_end =
        profile.complete && !profile.was_detached() && range.last >= profile.states.size() - 1;
    range.last = std::min(range.last, recorded_states(profile).last);
    Samples samples = samples_of(profile, range, {});
    if (span.has_end && !samples.empty()) {
        const std::size_t kept = points_before_teardown(heap_of(samples), span.time_unit);
        span.teardown = samples.size() - kept;
        range.last = samples[kept - 1].state;
    }
    std::vector<StateRange> pauses = find_long_pauses(profile, range, span.time_unit == "ms");
    std::erase_if(pauses, [&](StateRange pause) { return keeps_rising(profile, pause); });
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
