#include "heapscope/analysis/inspections/choice.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "heapscope/analysis/outside_heap.h"
#include "heapscope/base/text.h"
#include "heapscope/base/units.h"
#include "heapscope/profile/error.h"
#include "heapscope/profile/timeline.h"

namespace heapscope::analysis {
namespace {

using profile::Gauge;
using profile::Inspection;
using profile::InspectionReason;
using profile::Profile;
using profile::State;

constexpr std::string_view selector_prefix = "inspection:";

std::optional<std::size_t> step_before(const Profile& profile, std::size_t state) {
    while (state-- > 0) {
        if (profile.states[state].is_requested()) {
            return state;
        }
    }
    return std::nullopt;
}

/// Returns the state that the user would select: the triggering step, or else the checkpoint.
std::size_t state_of(const Profile& profile, const Inspection& inspection) {
    return inspection.reason == InspectionReason::step
               ? step_before(profile, inspection.state).value_or(inspection.state)
               : inspection.state;
}

std::size_t last_before_teardown(const Profile& profile) {
    std::size_t index = profile.inspections.size() - 1;
    while (index > 0 && is_in_teardown(profile, profile.inspections[index])) {
        --index;
    }
    return index;
}

/// Whether the inspection saw the program as it was at the state.
bool goes_with(const Profile& profile, const Inspection& inspection, std::size_t state) {
    if (inspection.state == state || state_of(profile, inspection) == state) {
        return true;
    }
    if (inspection.reason == InspectionReason::exit && state + 1 == profile.states.size()) {
        return true;
    }
    const State& selected = profile.states[state];
    const State& inspected = profile.states[inspection.state];
    if (selected.totals != inspected.totals || held_bytes(selected) != held_bytes(inspected)) {
        return false;
    }
    // Pages can be touched without any allocation, so two steps differ even if their counters are
    // equal.
    if (selected.is_requested() && inspection.reason == InspectionReason::step) {
        return false;
    }
    const auto [first, last] = std::minmax(state, inspection.state);
    return std::ranges::none_of(std::span(profile.states).subspan(first + 1, last - first - 1),
                                &State::is_requested);
}

std::int64_t wall_us_of(const Profile& profile, std::size_t state) {
    return profile.states[state].gauges[Gauge::wall_us];
}

std::optional<std::size_t> inspection_at(const Profile& profile, std::size_t state) {
    const auto distance = [&](std::size_t index) {
        return std::abs(static_cast<double>(
                            wall_us_of(profile, state_of(profile, profile.inspections[index]))) -
                        static_cast<double>(wall_us_of(profile, state)));
    };
    std::optional<std::size_t> nearest;
    for (std::size_t index = 0; index < profile.inspections.size(); ++index) {
        if (goes_with(profile, profile.inspections[index], state) &&
            (!nearest || distance(index) <= distance(*nearest))) {
            nearest = index;
        }
    }
    return nearest;
}

std::optional<std::size_t> find_inspection(const Profile& profile, std::string_view selector) {
    if (consume(selector, selector_prefix)) {
        const auto index = parse_count(selector);
        return index && *index < profile.inspections.size() ? index : std::nullopt;
    }
    const std::size_t state = profile::select_state(profile, selector);
    const bool is_duration = !parse_count(selector) && parse_duration_us(selector) &&
                             profile.text(profile.states[state].name) != selector;
    if (!is_duration) {
        return inspection_at(profile, state);
    }
    std::optional<std::size_t> last;
    for (std::size_t index = 0; index < profile.inspections.size(); ++index) {
        last = state_of(profile, profile.inspections[index]) <= state ? index : last;
    }
    return last;
}

std::string describe_choice(const Profile& profile, std::size_t index) {
    const Inspection& inspection = profile.inspections[index];
    const Moment moment = moment_of(profile, state_of(profile, inspection));
    if (moment.snapshot && moment.step) {
        return fmt::format("{} (step {})", *moment.snapshot, *moment.step);
    }
    constexpr std::array reasons{"on request", "at a step", "at a stop", "at exit"};
    return fmt::format("{}{} ({})", selector_prefix, index,
                       reasons.at(profile::index_of(inspection.reason) - 1));
}

std::string list_choices(const Profile& profile) {
    constexpr std::size_t most = 12;
    const std::size_t count = profile.inspections.size();
    std::string list = count > most ? fmt::format("{}0, ...", selector_prefix) : "";
    for (std::size_t index = count - std::min(count, most); index < count; ++index) {
        list += (list.empty() ? "" : ", ") + describe_choice(profile, index);
    }
    return list;
}

}  // namespace

bool is_in_teardown(const Profile& profile, const Inspection& inspection) {
    if (inspection.reason == InspectionReason::request ||
        inspection.reason == InspectionReason::exit) {
        return inspection.reason == InspectionReason::exit;
    }
    const std::optional<std::size_t> step = step_before(profile, state_of(profile, inspection));
    return step && profile.complete &&
           std::ranges::all_of(std::span(profile.states).subspan(inspection.state),
                               [&](const State& later) {
                                   return held_bytes(later) < held_bytes(profile.states[*step]) / 2;
                               });
}

bool is_in_teardown(const Profile& profile, const Inspection& inspection, std::size_t last_judged) {
    constexpr double least_share = 0.9;
    const auto held = [&](std::size_t state) {
        return static_cast<double>(held_bytes(profile.states[state]));
    };
    return inspection.state > last_judged && !profile.was_detached() &&
           held(inspection.state) < least_share * held(last_judged);
}

bool names_inspection(std::string_view selector) {
    return selector.starts_with(selector_prefix);
}

std::string why_not_inspected(const Profile& profile) {
    const auto note = std::ranges::find(profile.notes, "no-inspection", &profile::Note::code);
    return note == profile.notes.end() ? "" : note->message;
}

InspectionMoment inspection_moment(const Profile& profile, std::size_t index) {
    const Inspection& inspection = profile.inspections[index];
    return {index, inspection.reason, moment_of(profile, state_of(profile, inspection)),
            is_in_teardown(profile, inspection)};
}

InspectionMoment select_inspection(const Profile& profile,
                                   const std::optional<std::string>& selector) {
    if (profile.inspections.empty()) {
        const std::string refusal = profile.end_reason == format::EndReason::exec
                                        ? "it ends with an exec, which is not inspected"
                                        : why_not_inspected(profile);
        throw Error(fmt::format("{}: it has no inspection; {}", profile.path,
                                !refusal.empty()      ? refusal
                                : profile.has.records ? "record it with --inspect=yes"
                                                      : "Massif's format holds none, so record a "
                                                        "profile with --inspect=yes"));
    }
    const std::optional<std::size_t> index =
        selector ? find_inspection(profile, *selector) : last_before_teardown(profile);
    if (!index) {
        throw Error(fmt::format("{}: there is no inspection at '{}'; choose one of {}",
                                profile.path, selector.value_or(""), list_choices(profile)));
    }
    return inspection_moment(profile, *index);
}

}  // namespace heapscope::analysis
