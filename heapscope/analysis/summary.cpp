#include "heapscope/analysis/summary.h"

#include <algorithm>

#include "heapscope/profile/timeline.h"

namespace heapscope::analysis {
namespace {

using profile::Gauge;
using profile::Profile;
using profile::State;

std::vector<ThreadShare> thread_shares(const Profile& profile) {
    const std::vector<profile::Counters> counters = profile::counters_at(profile, profile.peak);
    std::map<std::uint32_t, std::int64_t> bytes;
    for (std::size_t i = 0; i < profile.sites.size(); ++i) {
        if (!profile.sites[i].inherited && profile.latest[i] != profile::Counters{}) {
            bytes[profile.sites[i].thread] += counters[i][profile::Counter::live_bytes];
        }
    }
    std::vector<ThreadShare> shares;
    for (const auto& [number, share] : bytes) {
        const auto thread = profile.threads.find(number);
        shares.push_back(
            {number, thread == profile.threads.end() ? "" : thread->second.name, share});
    }
    std::stable_sort(shares.begin(), shares.end(), [](const ThreadShare& a, const ThreadShare& b) {
        return a.bytes_at_peak > b.bytes_at_peak;
    });
    return shares;
}

void count_state(Summary& summary, const State& state) {
    summary.requested_snapshots += state.is_requested() ? 1 : 0;
    summary.snapshots_with_stacks += state.is_snapshot() && state.has_stacks ? 1 : 0;
    summary.most_stack_bytes = std::max(summary.most_stack_bytes, state.gauges[Gauge::stack_bytes]);
    summary.most_mapping_bytes = std::max(summary.most_mapping_bytes, state.mappings.own);
    summary.most_thread_stack_bytes =
        std::max(summary.most_thread_stack_bytes, state.thread_stacks.own);
    summary.most_reserved_bytes =
        std::max(summary.most_reserved_bytes, state.gauges[Gauge::reserved_bytes]);
    if (state.has_resident) {
        summary.resident_peak = state.gauges[Gauge::resident_peak_bytes];
    }
    if (state.has_system_sizes &&
        (!summary.most_resident || state.gauges[Gauge::resident_bytes] >
                                       summary.most_resident->gauges[Gauge::resident_bytes])) {
        summary.most_resident = state;
    }
}

}  // namespace

Moment moment_of(const Profile& profile, std::size_t state) {
    Moment moment{profile.states[state], profile::snapshot_index(profile, state)};
    if (moment.state.is_requested()) {
        for (const auto& [name, states] : profile::all_series(profile)) {
            if (const auto found = std::ranges::find(states, state); found != states.end()) {
                moment.name = name;
                moment.step = found - states.begin();
            }
        }
    }
    moment.is_first = state == 0;
    moment.is_peak = state == profile.peak;
    moment.is_final = state + 1 == profile.states.size() && profile.has.final_state;
    return moment;
}

std::optional<std::int64_t> Summary::peak_bytes() const {
    return peak && measures_heap() ? std::optional(peak->state.bytes()) : std::nullopt;
}

std::optional<std::int64_t> Summary::final_bytes() const {
    return last && measures_heap() && has.final_state ? std::optional(last->state.bytes())
                                                      : std::nullopt;
}

Summary summarize(const Profile& profile) {
    Summary summary{.path = profile.path,
                    .process = profile.process,
                    .has = profile.has,
                    .complete = profile.complete,
                    .recorded = profile.ever_recorded(),
                    .peak_is_exact = profile.peak_is_exact(),
                    .peak_slack = profile.peak_slack(),
                    .end_reason = profile.end_reason,
                    .only_thread = profile.only_thread,
                    .snapshots = profile.snapshots.size(),
                    .notes = profile.notes};
    if (profile.states.empty()) {
        return summary;
    }
    summary.peak = moment_of(profile, profile.peak);
    summary.last = moment_of(profile, profile.states.size() - 1);
    for (const State& state : profile.states) {
        count_state(summary, state);
    }
    summary.most_reserved_bytes = profile.has.whole_heap ? summary.most_reserved_bytes : 0;
    if (profile.has.threads) {
        summary.threads = thread_shares(profile);
    }
    return summary;
}

}  // namespace heapscope::analysis
