#include "heapscope/analysis/growth/series.h"

#include <algorithm>

namespace heapscope::growth {

void Series::keep_first(std::size_t count) {
    const auto is_later = [=](const auto& event) { return event.step >= count; };
    positions.resize(count);
    open_end = OpenEnd::none;
    std::erase_if(aged_samples, [=](std::uint32_t sample) { return sample >= count; });
    for (Track& track : tracks) {
        std::erase_if(track.changes, is_later);
        std::erase_if(track.deaths, is_later);
    }
}

Changes combined(Changes changes) {
    if (!std::ranges::is_sorted(changes, {}, &Change::step)) {
        std::ranges::stable_sort(changes, {}, &Change::step);
    }
    Changes sums;
    sums.reserve(changes.size());
    for (const Change& change : changes) {
        if (sums.empty() || sums.back().step != change.step) {
            sums.push_back({.step = change.step});
        }
        sums.back().bytes += change.bytes;
        sums.back().blocks += change.blocks;
    }
    std::erase_if(sums, [](const Change& sum) { return sum.bytes == 0 && sum.blocks == 0; });
    return sums;
}

Changes sum_of_tracks(const Series& series, std::span<const std::uint32_t> tracks) {
    std::size_t count = 0;
    for (const std::uint32_t track : tracks) {
        count += series.tracks[track].changes.size();
    }
    // Many changes are added up in place, which needs neither a sort nor a copy of them.
    const bool dense = count > series.positions.size();
    Changes all(dense ? series.positions.size() : 0);
    all.reserve(dense ? 0 : count);
    for (const std::uint32_t track : tracks) {
        for (const Change& change : series.tracks[track].changes) {
            Change& sum = dense ? all[change.step] : all.emplace_back();
            sum = {change.step, sum.bytes + change.bytes, sum.blocks + change.blocks};
        }
    }
    return combined(std::move(all));
}

double gain_after(const Series& series, const Changes& changes, Quantity quantity, double from) {
    double gain = 0;
    for (const Change& change : changes) {
        if (series.positions[change.step] > from && change.step < series.whole_steps()) {
            gain += change.*quantity;
        }
    }
    return gain;
}

}  // namespace heapscope::growth
