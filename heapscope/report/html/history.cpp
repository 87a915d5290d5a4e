#include "heapscope/report/html/history.h"

#include <algorithm>

#include "heapscope/report/html/thinning.h"
#include "heapscope/report/html/writing.h"

namespace heapscope::report::html {
namespace {

using profile::Counter;
using profile::Counters;
using profile::Gauge;
using profile::Profile;
using profile::RecordingChange;

void write_series(JsonWriter& json, const std::vector<profile::Series>& series,
                  const std::vector<std::size_t>& states) {
    json.key("series").begin_array();
    for (std::size_t i = 0; i < series.size(); ++i) {
        std::vector<std::pair<std::ptrdiff_t, std::size_t>> kept;
        for (std::size_t step = 0; step < series[i].states.size(); ++step) {
            const auto found = std::ranges::lower_bound(states, series[i].states[step]);
            if (found != states.end() && *found == series[i].states[step]) {
                kept.emplace_back(found - states.begin(), step);
            }
        }
        if (!kept.empty()) {
            json.begin_object()
                .field("name", plain(series[i].name))
                .field("isAxis", i < most_step_axes && kept.size() > 1);
            write_column(json, "moments", kept, [](auto step) { return step.first; });
            write_column(json, "steps", kept, [](auto step) { return step.second; });
            json.end();
        }
    }
    json.end();
}

/// Returns the times at which recording was switched on or off. A profile has records for only the
/// first of them, so the later ones are inferred from the states.
std::vector<RecordingChange> switch_changes(const Profile& profile) {
    std::vector<RecordingChange> changes = profile.recording_changes;
    const std::int64_t known_until = changes.empty() ? -1 : changes.back().wall_us;
    for (const profile::State& state : profile.states) {
        const std::int64_t wall_us = state.gauges[Gauge::wall_us];
        if (wall_us > known_until && (changes.empty() || changes.back().on != state.recording)) {
            changes.push_back({state.recording, state.time(), wall_us});
        }
    }
    // No record says that a process began with recording off.
    if (!changes.empty() && changes.front().on && !profile.states.empty() &&
        profile.states.back().gauges[Gauge::time_before_start] > 0) {
        changes.insert(changes.begin(), RecordingChange{});
    }
    return changes;
}

}  // namespace

void write_moments(JsonWriter& json, const Profile& profile,
                   const std::vector<profile::Series>& series,
                   const std::vector<std::size_t>& states) {
    write_series(json, series, states);
    const auto column = [&](std::string_view name, auto get) {
        write_column(json, name, states, [&](std::size_t i) { return get(profile.states[i]); });
    };
    using State = const profile::State&;
    json.key("moments").begin_object();
    column("time", [](State state) { return state.time(); });
    column("wall", [](State state) { return state.gauges[Gauge::wall_us]; });
    column("bytes", [](State state) { return state.bytes(); });
    column("threadStacks", [](State state) { return state.gauges[Gauge::stack_bytes]; });
    column("resident", [](State state) {
        return known_if(state.has_resident, state.program_resident_bytes());
    });
    column("hasStacks", [](State state) { return state.has_stacks; });
    write_column(json, "snapshot", states,
                 [&](std::size_t state) { return profile::snapshot_index(profile, state); });
    json.end().field("peak", std::ranges::lower_bound(states, profile.peak) - states.begin());
}

void write_changes(JsonWriter& json, const Profile& profile, const StackTree& tree,
                   const std::vector<std::size_t>& states) {
    std::vector<Counters> now(tree.stacks());
    std::vector<Counters> written(tree.stacks());
    std::size_t next = 0;
    json.key("changes").begin_array();
    for (const std::size_t state : states) {
        for (; next <= state; ++next) {
            profile.for_each_change(next, [&](profile::SiteId site, const Counters& change) {
                if (const auto stack = tree.stack_of(site)) {
                    now[*stack] += change;
                }
            });
        }
        json.begin_array();
        for (std::size_t stack = 0, previous = 0; stack < now.size(); ++stack) {
            if (now[stack][Counter::live_bytes] != written[stack][Counter::live_bytes] ||
                now[stack][Counter::live_blocks] != written[stack][Counter::live_blocks]) {
                const Counters change = now[stack] - written[stack];
                json.value(stack - previous)
                    .value(change[Counter::live_bytes])
                    .value(change[Counter::live_blocks]);
                written[stack] = now[stack];
                previous = stack;
            }
        }
        json.end();
    }
    json.end().key("allocated").begin_object();
    write_column(json, "bytes", now,
                 [](const Counters& all) { return all[Counter::allocated_bytes]; });
    write_column(json, "blocks", now,
                 [](const Counters& all) { return all[Counter::allocated_blocks]; });
    json.end();
}

void write_pauses(JsonWriter& json, const Profile& profile, std::size_t most) {
    const std::vector<RecordingChange> changes = switch_changes(profile);
    const auto write_instant = [&](std::string_view name, const RecordingChange& change) {
        json.key(name).begin_object().field("time", change.time).field("wall", change.wall_us);
        json.end();
    };
    std::size_t pauses = 0;
    json.key("pauses").begin_array();
    for (std::size_t i = 0; i < changes.size(); ++i) {
        if (!changes[i].on && ++pauses <= most) {
            json.begin_object();
            write_instant("from", changes[i]);
            if (i + 1 < changes.size()) {
                write_instant("to", changes[i + 1]);
            }
            json.end();
        }
    }
    json.end().field("pausesLeftOut", pauses - std::min(pauses, most));
}

}  // namespace heapscope::report::html
