#include "heapscope/profile/timeline.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "heapscope/base/text.h"
#include "heapscope/base/units.h"
#include "heapscope/profile/error.h"

namespace heapscope::profile {
namespace {

[[noreturn]] void refuse(const Profile& profile, std::string_view reason) {
    throw Error(fmt::format("{}: {}", profile.path, reason));
}

template <typename Items, typename Describe>
std::string first_few(const Items& items, Describe describe) {
    constexpr std::size_t most = 12;
    std::string list;
    for (std::size_t i = 0; i < std::min(items.size(), most); ++i) {
        list += (i == 0 ? "" : ", ") + describe(items[i]);
    }
    return items.size() > most ? list + ", ..." : list;
}

std::vector<std::size_t> snapshots_with_stacks(const Profile& profile) {
    std::vector<std::size_t> found;
    for (const std::size_t state : profile.snapshots) {
        if (profile.states[state].has_stacks) {
            found.push_back(state);
        }
    }
    if (found.empty()) {
        refuse(profile, !profile.has.all_stacks
                            ? "no snapshot in this Massif file has stacks; record it again with "
                              "--detailed-freq=1"
                            : "it has no snapshots; choose peak or final");
    }
    return found;
}

std::size_t select_index(const Profile& profile, std::uint64_t index) {
    const std::vector<std::size_t> choices = snapshots_with_stacks(profile);
    if (index >= profile.snapshots.size()) {
        refuse(profile, fmt::format("there is no snapshot {}; they run from 0 to {}", index,
                                    profile.snapshots.size() - 1));
    }
    const std::size_t state = profile.snapshots[index];
    if (!profile.states[state].has_stacks) {
        refuse(profile,
               fmt::format("Massif kept no stacks for snapshot {}; it did for {}", index,
                           first_few(choices, [](std::size_t n) { return std::to_string(n); })));
    }
    return state;
}

std::size_t select_name(const Profile& profile, std::string_view name) {
    std::vector<std::string> names;
    for (const Series& series : all_series(profile, std::string(name))) {
        if (series.name == name) {
            return series.states.back();
        }
        if (!series.name.empty()) {
            names.push_back(series.name);
        }
    }
    const std::string known = first_few(names, [](const std::string& n) { return "'" + n + "'"; });
    refuse(profile, fmt::format("no snapshot is named '{}'; choose an index, first, last, peak{}{}",
                                name, names.empty() ? " or final" : ", final or one of ", known));
}

bool has_name(const Profile& profile, std::string_view name) {
    return std::ranges::any_of(profile.states, [&](const State& state) {
        return state.is_requested() && profile.text(state.name) == name;
    });
}

/// The last state with stacks that is no later than this, or else the first.
std::size_t select_time(const Profile& profile, std::uint64_t us) {
    if (!profile.has.wall_clock && profile.process.time_unit != "ms") {
        refuse(profile, "it has no clock to select a duration by; record it with --time-unit=ms");
    }
    std::optional<std::size_t> found;
    for (std::size_t index = 0; index < profile.states.size(); ++index) {
        const State& state = profile.states[index];
        const bool is_due = profile.has.wall_clock
                                ? std::cmp_less_equal(state.gauges[Gauge::wall_us], us)
                                : std::cmp_less_equal(state.time(), us / 1000);
        found = state.has_stacks && (is_due || !found) ? index : found;
    }
    return found ? *found : snapshots_with_stacks(profile).front();
}

std::size_t select_peak(const Profile& profile) {
    if (profile.states[profile.peak].has_stacks) {
        return profile.peak;
    }
    const std::vector<std::size_t> choices = snapshots_with_stacks(profile);
    return std::ranges::max(choices, {}, [&](std::size_t index) {
        const State& state = profile.states[index];
        return std::pair(state.bytes(), state.gauges[Gauge::extra_bytes]);
    });
}

}  // namespace

std::vector<Counters> counters_at(const Profile& profile, std::size_t state) {
    if (state + 1 == profile.states.size()) {
        return profile.latest;
    }
    std::vector<Counters> counters(profile.sites.size());
    for (std::size_t i = 0; i <= state; ++i) {
        profile.for_each_change(
            i, [&](SiteId site, const Counters& change) { counters[index_of(site)] += change; });
    }
    return counters;
}

std::vector<Counters> mapping_counters_at(const Profile& profile, std::size_t state) {
    std::vector<Counters> counters(profile.sites.size());
    for (std::size_t i = 0; i <= state; ++i) {
        profile.for_each_mapping_change(
            i, [&](SiteId site, const Counters& change) { counters[index_of(site)] += change; });
    }
    return counters;
}

std::optional<std::size_t> snapshot_index(const Profile& profile, std::size_t state) {
    if (!profile.states[state].is_snapshot()) {
        return std::nullopt;
    }
    return std::lower_bound(profile.snapshots.begin(), profile.snapshots.end(), state) -
           profile.snapshots.begin();
}

std::size_t select_state(const Profile& profile, std::string_view selector) {
    if (profile.states.empty()) {
        refuse(profile, "it ends before its first snapshot");
    }
    if (selector == "peak") {
        return select_peak(profile);
    }
    if (selector == "final" && profile.has.final_state) {
        return profile.states.size() - 1;
    }
    if (selector == "first") {
        return snapshots_with_stacks(profile).front();
    }
    if (selector == "last" || selector == "final") {
        return snapshots_with_stacks(profile).back();
    }
    if (const auto index = parse_count(selector)) {
        return select_index(profile, *index);
    }
    if (const auto duration = parse_duration_us(selector);
        duration && !has_name(profile, selector)) {
        return select_time(profile, *duration);
    }
    consume(selector, "name:");
    return select_name(profile, selector);
}

}  // namespace heapscope::profile
