#include "heapscope/analysis/activity.h"

#include <algorithm>

namespace heapscope::analysis {

Activity activity_of(const profile::Profile& profile) {
    Activity activity = profile.has.whole_heap ? Activity::none : Activity::quiet;
    for (const profile::State& state : profile.states) {
        if (state.totals != profile::Counters{}) {
            return Activity::allocating;
        }
        if (state.gauges[profile::Gauge::unrecorded_blocks] > 0 || state.inherited_blocks > 0) {
            activity = Activity::quiet;
        }
    }
    return profile.ever_recorded() ? activity : Activity::none;
}

Activity activity_with_mappings(const profile::Profile& profile) {
    Activity activity = activity_of(profile);
    const Activity unrecorded = profile.ever_recorded() ? Activity::quiet : Activity::none;
    for (std::size_t i = 0; i < profile.states.size() && activity != Activity::allocating; ++i) {
        profile.for_each_mapping_change(i, [&](profile::SiteId id, const profile::Counters&) {
            const profile::Site& site = profile.site(id);
            activity = std::max(
                activity, site.unrecorded || site.inherited ? unrecorded : Activity::allocating);
        });
    }
    return activity;
}

bool has_only_stacks(const profile::Profile& profile) {
    return activity_of(profile) == Activity::none &&
           std::ranges::any_of(profile.states, [](const profile::State& state) {
               return state.recording && state.gauges[profile::Gauge::stack_bytes] > 0;
           });
}

}  // namespace heapscope::analysis
