#include "heapscope/analysis/activity.h"

namespace heapscope::analysis {

Activity activity_of(const profile::Profile& profile) {
    Activity activity = Activity::none;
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

}  // namespace heapscope::analysis
