#include "heapscope/analysis/peak.h"

#include <algorithm>

#include "heapscope/profile/timeline.h"

namespace heapscope::analysis {
namespace {

using profile::Counter;
using profile::Counters;

Peak peak_without_ignored(const CodeModel& code, std::int64_t whole_peak) {
    const profile::Profile& profile = code.profile();
    Peak peak;
    std::int64_t ignored = 0;
    std::int64_t kept = 0;
    for (std::size_t i = 0; i < profile.states.size(); ++i) {
        Counters ignored_change;
        Counters kept_change;
        profile.for_each_change(i, [&](profile::SiteId site, const Counters& change) {
            if (!profile.site(site).inherited) {
                (code.stack_of(site).is_left_out ? ignored_change : kept_change) += change;
            }
        });
        ignored += ignored_change[Counter::live_bytes];
        // Since the state before, the kept stacks cannot have gained more than they allocated, nor
        // have taken the room that the ignored ones held all the while.
        const std::int64_t held =
            std::max<std::int64_t>(0, ignored - ignored_change[Counter::allocated_bytes]);
        const std::int64_t bound =
            std::min(kept + kept_change[Counter::allocated_bytes], whole_peak - held);
        kept += kept_change[Counter::live_bytes];
        if (profile.states[i].has_stacks && (!peak.state || kept > peak.bytes)) {
            peak.bytes = kept;
            peak.state = i;
        }
        peak.at_most = std::max({peak.at_most, peak.bytes, bound});
        peak.ignored_bytes = std::max(peak.ignored_bytes, ignored);
    }
    return peak;
}

}  // namespace

Peak peak_of(const CodeModel& code) {
    const std::vector<profile::State>& states = code.profile().states;
    const bool has_stacks = std::ranges::any_of(states, &profile::State::has_stacks);
    // The peak that a Massif file marks is by another measure, and only approximate.
    const std::int64_t bytes =
        states.empty() ? 0 : std::ranges::max(states, {}, &profile::State::bytes).bytes();
    if (has_stacks && std::ranges::any_of(code.stacks(), &Stack::is_left_out)) {
        return peak_without_ignored(code, bytes);
    }
    return {
        bytes, bytes, 0,
        has_stacks ? std::optional(profile::select_state(code.profile(), "peak")) : std::nullopt};
}

StackTable stacks_at(const CodeModel& code, const Peak& peak) {
    return peak.state ? StackTable(code, *peak.state) : StackTable();
}

}  // namespace heapscope::analysis
