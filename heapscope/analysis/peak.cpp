#include "heapscope/analysis/peak.h"

#include <algorithm>

#include "heapscope/profile/timeline.h"

namespace heapscope::analysis {
namespace {

Peak peak_without_ignored(const CodeModel& code) {
    const profile::Profile& profile = code.profile();
    Peak peak;
    std::int64_t ignored = 0;
    for (std::size_t i = 0; i < profile.states.size(); ++i) {
        profile.for_each_change(i, [&](profile::SiteId site, const profile::Counters& change) {
            if (code.stack_of(site).is_left_out && !profile.site(site).inherited) {
                ignored += change[profile::Counter::live_bytes];
            }
        });
        const std::int64_t bytes = profile.states[i].bytes() - ignored;
        if (profile.states[i].has_stacks && (!peak.state || bytes > peak.bytes)) {
            peak = {bytes, ignored, i};
        }
    }
    return peak;
}

}  // namespace

Peak peak_of(const CodeModel& code) {
    const std::vector<profile::State>& states = code.profile().states;
    const bool has_stacks = std::ranges::any_of(states, &profile::State::has_stacks);
    if (has_stacks && std::ranges::any_of(code.stacks(), &Stack::is_left_out)) {
        return peak_without_ignored(code);
    }
    // The peak that a Massif file marks is by another measure, and only approximate.
    return {
        states.empty() ? 0 : std::ranges::max(states, {}, &profile::State::bytes).bytes(), 0,
        has_stacks ? std::optional(profile::select_state(code.profile(), "peak")) : std::nullopt};
}

StackTable stacks_at_peak(const CodeModel& code) {
    const std::optional<std::size_t> state = peak_of(code).state;
    return state ? StackTable(code, *state) : StackTable();
}

}  // namespace heapscope::analysis
