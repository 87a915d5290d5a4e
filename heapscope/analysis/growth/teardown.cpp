#include "heapscope/analysis/growth/teardown.h"

#include <algorithm>
#include <map>

namespace heapscope::growth {
namespace {

/// Whether its last change frees all that the site has gained since the first step.
bool ends_released(const Changes& changes) {
    Change gain;
    for (const Change& change : changes) {
        gain.bytes += change.step > 0 ? change.bytes : 0;
        gain.blocks += change.step > 0 ? change.blocks : 0;
    }
    return changes.back().blocks < 0 && gain.bytes <= 0 && gain.blocks <= 0;
}

template <typename Events>
void erase_from(Events& events, std::size_t step) {
    std::erase_if(events, [=](const auto& event) { return event.step >= step; });
}

bool grows_before(Changes changes, const Series& series, std::size_t step) {
    // One noisy site of many rises by luck, and must not shorten the run.
    constexpr double most_chance = 1e-4;
    erase_from(changes, step);
    const Trend trend = judge(changes, std::span(series.positions).first(step)).lead;
    return is_growing(trend.pattern) && trend.chance <= most_chance;
}

}  // namespace

void drop_teardown(Series& series, std::size_t most) {
    const std::size_t steps = series.positions.size();
    const std::size_t earliest = std::max(steps - std::min(most, steps), min_steps);
    // By step and source line, since the stacks of a line may grow only as a sum.
    std::map<std::pair<std::uint32_t, std::uint32_t>, std::vector<std::uint32_t>> released;
    for (std::uint32_t track = 0; track < series.tracks.size(); ++track) {
        const auto& [changes, line] = series.tracks[track];
        if (!changes.empty() && changes.back().step >= earliest && ends_released(changes)) {
            released[{changes.back().step, line}].push_back(track);
        }
    }
    const auto grown = std::ranges::find_if(released, [&](const auto& group) {
        return grows_before(sum_of_tracks(series, group.second), series, group.first.first);
    });
    if (grown == released.end()) {
        return;
    }
    const std::size_t kept = grown->first.first;
    series.positions.resize(kept);
    erase_from(series.older_frees, kept);
    for (Track& track : series.tracks) {
        erase_from(track.changes, kept);
    }
}

}  // namespace heapscope::growth
