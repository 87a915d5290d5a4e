#include "heapscope/watch/watched_process.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <utility>

#include "heapscope/base/text.h"
#include "heapscope/profile/timeline.h"

namespace heapscope::watch {
namespace {

using profile::Counter;
using profile::Gauge;
using profile::SiteId;

bool is_this_host(std::string_view host) {
    std::array<char, HOST_NAME_MAX + 1> buffer{};
    gethostname(buffer.data(), buffer.size() - 1);
    std::string_view own = buffer.data();
    return take_until(host, '.') == take_until(own, '.');
}

std::optional<control::Process> local_process(const profile::Process& process) {
    if (!process.pid || !is_this_host(process.host)) {
        return std::nullopt;
    }
    return control::read_process(static_cast<pid_t>(*process.pid));
}

}  // namespace

WatchedProcess::WatchedProcess(const std::string& path, analysis::CodeRules rules)
    : path_(path), rules_(std::move(rules)), follower_(path) {}

void WatchedProcess::refresh() {
    follower_.poll();
    life_ = find_life();
    if (life_ == Life::killed) {
        // It may have finished the file in the moment between the two looks.
        follower_.poll();
        life_ = find_life();
    }
    model_new_sites();
    follow_switch();
}

std::optional<control::Process> WatchedProcess::writer() const {
    std::optional<control::Process> process = local_process(profile().process);
    const auto open_file = process ? control::open_profile_of(process->pid) : std::nullopt;
    return open_file && control::is_same_file(*open_file, path_) ? process : std::nullopt;
}

Life WatchedProcess::find_life() const {
    const std::optional<control::Process> process = local_process(profile().process);
    if (profile().complete) {
        if (profile().end_reason != format::EndReason::exec || !process) {
            return Life::ended;
        }
        // The finished profile stays open until the exec has happened.
        const auto open_file = control::open_profile_of(process->pid);
        return open_file && !control::is_same_file(*open_file, path_) ? Life::ended : Life::unknown;
    }
    if (writer()) {
        return Life::running;
    }
    const bool is_hidden = process && control::executable_of(process->pid).empty();
    return is_hidden || !is_this_host(profile().process.host) ? Life::unknown : Life::killed;
}

/// A new stack can change the guess at the user's own code, so the model is made anew.
void WatchedProcess::model_new_sites() {
    if (generation_ == follower_.generation() && sites_in_model_ == profile().sites.size()) {
        return;
    }
    generation_ = follower_.generation();
    sites_in_model_ = profile().sites.size();
    code_.emplace(profile(), rules_);
    function_keys_.clear();
    for (const analysis::Place& place : code_->places()) {
        function_keys_.push_back(function_key(place, true));
    }
}

/// Finds out whether recording is on, from the later of the last state and the last record of a
/// switch.
void WatchedProcess::follow_switch() {
    const auto& states = profile().states;
    const auto& changes = profile().recording_changes;
    if (!changes.empty() &&
        (states.empty() || changes.back().wall_us >= states.back().gauges[Gauge::wall_us])) {
        recording_ = changes.back().on;
    } else if (!states.empty()) {
        recording_ = states.back().recording;
    }
}

std::size_t WatchedProcess::states_until(std::int64_t unix_us) const {
    const auto& states = profile().states;
    const auto end = std::partition_point(states.begin(), states.end(), [&](const auto& state) {
        return state.gauges[Gauge::wall_us] <= unix_us - start_unix_us();
    });
    return end - states.begin();
}

std::int64_t WatchedProcess::last_state_unix_us() const {
    const auto& states = profile().states;
    return start_unix_us() + (states.empty() ? 0 : states.back().gauges[Gauge::wall_us]);
}

const profile::State& WatchedProcess::state_at(std::int64_t unix_us) const {
    static const profile::State none;
    const std::size_t count = states_until(unix_us);
    return count == 0 ? none : profile().states[count - 1];
}

std::optional<std::int64_t> WatchedProcess::resident_at(std::int64_t unix_us) const {
    const auto& states = profile().states;
    const auto first = std::ranges::find_if(states, &profile::State::has_resident);
    if (first == states.end()) {
        return std::nullopt;
    }
    // States that were not measured keep the last value.
    const auto count = std::max<std::size_t>(states_until(unix_us), first - states.begin() + 1);
    return states[count - 1].program_resident_bytes();
}

void WatchedProcess::add_figures(FiguresByFunction& figures,
                                 std::int64_t window_start_unix_us) const {
    if (profile().states.empty()) {
        return;
    }
    std::vector<std::int64_t> recent(sites_in_model_);
    const auto add_recent = [&](SiteId site, const profile::Counters& change) {
        recent[index_of(site)] += change[Counter::live_bytes];
    };
    for (std::size_t state = states_until(window_start_unix_us); state < profile().states.size();
         ++state) {
        profile().for_each_change(state, add_recent);
        profile().for_each_mapping_change(state, add_recent);
    }
    const std::vector<profile::Counters> mapped =
        profile::mapping_counters_at(profile(), profile().states.size() - 1);
    for (std::size_t i = 0; i < recent.size(); ++i) {
        const profile::Site& site = profile().sites[i];
        const profile::Counters& now =
            site.kind == profile::MemoryKind::heap ? profile().latest[i] : mapped[i];
        if (site.inherited || site.unrecorded ||
            (now[Counter::live_blocks] == 0 && recent[i] == 0)) {
            continue;
        }
        const analysis::PlaceId cause = code_->stack_of(static_cast<SiteId>(i)).cause_place();
        FunctionFigures& sum = figures[{site.kind, function_keys_[profile::index_of(cause)]}];
        sum.place = &code_->place(cause);
        sum.bytes += now[Counter::live_bytes];
        sum.blocks += now[Counter::live_blocks];
        sum.recent_bytes += recent[i];
    }
}

}  // namespace heapscope::watch
