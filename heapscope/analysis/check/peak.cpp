#include "heapscope/analysis/check/peak.h"

#include <algorithm>

#include "heapscope/profile/limits.h"
#include "heapscope/profile/timeline.h"

namespace heapscope::analysis {
namespace {

using profile::Counter;
using profile::Counters;
using profile::Gauge;
using profile::Profile;
using profile::State;
using profile::limits::largest_total;

/// Returns an upper bound on the unrecorded bytes that were allocated since the previous state. It
/// includes the next state's tallies, because a checkpoint at a peak defers its own to that state.
std::int64_t unrecorded_allocations(const Profile& profile, std::size_t state) {
    double bytes = 0;
    for (std::size_t i = state; i < std::min(state + 2, profile.states.size()); ++i) {
        profile.for_each_free(i, [&]<typename Entry>(const Entry& entry) {
            if constexpr (std::is_same_v<Entry, format::UnrecordedTally>) {
                bytes += static_cast<double>(entry.size) * static_cast<double>(entry.allocated);
            }
        });
    }
    return static_cast<std::int64_t>(std::min(bytes, static_cast<double>(largest_total) / 2));
}

/// `exact` is the peak of all stacks.
Peak peak_without_ignored(const CodeModel& code, Measure measure, std::int64_t exact) {
    const Profile& profile = code.profile();
    const bool is_whole = measure == Measure::whole_heap;
    Peak peak;
    std::int64_t at_most = 0;
    std::int64_t ignored = 0;
    std::int64_t kept = 0;
    std::int64_t highest_kept = 0;
    std::int64_t ceiling = is_whole ? 0 : exact;
    // Unrecorded blocks are tallied from the first start of recording on.
    bool has_tallies = false;
    for (std::size_t i = 0; i < profile.states.size(); ++i) {
        const State& state = profile.states[i];
        Counters ignored_change;
        std::int64_t allocated = 0;
        profile.for_each_change(i, [&](profile::SiteId site, const Counters& change) {
            if (!is_whole && profile.site(site).inherited) {
                return;
            }
            if (code.stack_of(site).is_left_out) {
                ignored_change += change;
            } else {
                allocated += change[Counter::allocated_bytes];
            }
        });
        const std::int64_t most_ignored =
            ignored +
            std::max(ignored_change[Counter::allocated_bytes], ignored_change[Counter::live_bytes]);
        ignored += ignored_change[Counter::live_bytes];
        if (is_whole) {
            allocated += has_tallies ? unrecorded_allocations(profile, i) : largest_total;
            has_tallies = has_tallies || state.recording;
            // A new peak was reached since the previous state. The ignored stacks held at most
            // `most_ignored` of it, which gives a lower bound for the others.
            if (state.gauges[Gauge::whole_peak_bytes] > ceiling) {
                ceiling = state.gauges[Gauge::whole_peak_bytes];
                peak.bytes = std::max(peak.bytes, ceiling - most_ignored);
            }
        }
        // Two upper bounds hold since the previous state: the kept stacks gained at most what they
        // allocated, and they stayed below the overall peak less what the ignored stacks held
        // throughout.
        const std::int64_t held =
            std::max<std::int64_t>(0, ignored - ignored_change[Counter::allocated_bytes]);
        const std::int64_t bound = kept + std::min(allocated, ceiling - held - kept);
        if (state.has_stacks) {
            kept = (is_whole ? state.whole_bytes() : state.bytes()) - ignored;
            if (!peak.state || kept > highest_kept) {
                highest_kept = kept;
                peak.state = i;
            }
        }
        peak.bytes = std::max(peak.bytes, highest_kept);
        at_most = std::max({at_most, peak.bytes, bound});
        peak.ignored_bytes = std::max(peak.ignored_bytes, ignored);
    }
    peak.at_most = at_most;
    return peak;
}

Peak recorded_peak(const Profile& profile, bool has_stacks) {
    // The peak that a Massif file marks is by another measure, and only approximate.
    const std::int64_t bytes = std::ranges::max(profile.states, {}, &State::bytes).bytes();
    return {bytes, bytes, 0, profile.peak_slack(),
            has_stacks ? std::optional(profile::select_state(profile, "peak")) : std::nullopt};
}

Peak whole_peak(const Profile& profile) {
    const auto highest = std::ranges::max_element(profile.states, {}, [](const State& state) {
        return std::tuple(state.whole_bytes(), state.has_stacks, state.blocks());
    });
    const std::int64_t exact = profile.states.back().gauges[Gauge::whole_peak_bytes];
    // Massif files and the profiles of release 1.0.0 lack the gauge, which then reads 0.
    return {std::max(exact, highest->whole_bytes()),
            exact >= highest->whole_bytes() ? std::optional(exact) : std::nullopt, 0,
            profile.states.back().gauges[Gauge::whole_peak_slack_bytes],
            highest->has_stacks ? std::optional<std::size_t>(highest - profile.states.begin())
                                : std::nullopt};
}

Peak resident_peak(const Profile& profile) {
    Peak peak;
    std::int64_t highest = 0;
    for (std::size_t i = 0; i < profile.states.size(); ++i) {
        if (const State& state = profile.states[i]; state.has_resident) {
            if (!peak.state || state.program_resident_bytes() > highest) {
                highest = state.program_resident_bytes();
                peak.state = i;
            }
            peak.bytes = std::max(highest, state.gauges[Gauge::resident_peak_bytes]);
            peak.at_most = peak.bytes;
            peak.slack = state.gauges[Gauge::resident_peak_slack_bytes];
        }
    }
    return peak;
}

}  // namespace

Peak peak_of(const CodeModel& code, Measure measure) {
    const Profile& profile = code.profile();
    if (measure == Measure::resident) {
        return resident_peak(profile);
    }
    if (measure == Measure::whole_heap && !profile.has.whole_heap) {
        return {};
    }
    if (profile.states.empty()) {
        return {.at_most = 0};
    }
    const bool has_stacks = std::ranges::any_of(profile.states, &State::has_stacks);
    const Peak all =
        measure == Measure::recorded ? recorded_peak(profile, has_stacks) : whole_peak(profile);
    if (!has_stacks || std::ranges::none_of(code.stacks(), &Stack::is_left_out)) {
        return all;
    }
    Peak kept = peak_without_ignored(code, measure, all.bytes);
    kept.at_most = all.at_most ? kept.at_most : std::nullopt;
    kept.slack = all.slack;
    return kept;
}

StackTable stacks_at(const CodeModel& code, const Peak& peak) {
    return peak.state ? StackTable(code, *peak.state) : StackTable();
}

}  // namespace heapscope::analysis
