#include "heapscope/report/export/massif_sum.h"

#include <fmt/format.h>

#include <utility>

#include "heapscope/profile/error.h"
#include "heapscope/profile/limits.h"

namespace heapscope::report::exports {
namespace {

using profile::Profile;

/// When each state was taken, in microseconds since 1970. They never run backwards.
std::vector<std::int64_t> state_times(const Profile& profile) {
    if (!profile.process.start_unix_us) {
        throw Error(profile.path +
                    ": it has no wall clock to line it up with other processes by; choose one "
                    "snapshot with --at, or give -o a folder for a file of each");
    }
    // Far beyond any real time, and low enough that a damaged file's sums cannot overflow.
    constexpr std::int64_t latest_us = profile::limits::largest_total;
    const std::int64_t start =
        std::clamp<std::int64_t>(*profile.process.start_unix_us, 0, latest_us);
    std::vector<std::int64_t> times;
    std::int64_t wall_us = 0;
    for (const profile::State& state : profile.states) {
        wall_us = std::clamp(state.gauges[profile::Gauge::wall_us], wall_us, latest_us);
        times.push_back(start + wall_us);
    }
    return times;
}

}  // namespace

void WallClock::add(const Profile& profile) {
    const std::vector<std::int64_t> times = state_times(profile);
    std::int64_t bytes = 0;
    for (std::size_t i = 0; i < times.size(); ++i) {
        const std::int64_t change = profile.states[i].bytes() - bytes;
        if (change != 0 || i == 0) {
            changes_.emplace_back(times[i], change);
        }
        bytes += change;
        last_us_ = std::max(last_us_, times[i]);
    }
    // A process that ended holds nothing afterwards. A killed one may have idled for long after its
    // last state, so its bytes stay.
    if (profile.complete && !times.empty()) {
        changes_.emplace_back(times.back() + 1, -bytes);
    }
}

WallClock::Moments WallClock::choose(std::size_t limit) {
    if (changes_.empty()) {
        throw Error("every process ends before its first snapshot");
    }
    // Of changes at one time the falls come first, so no partial sum exceeds a real one.
    std::sort(changes_.begin(), changes_.end());
    const std::int64_t first_us = changes_.front().first;
    std::int64_t peak_us = first_us;
    double sum = 0;
    double most = 0;
    for (const auto& [time, change] : changes_) {
        sum += static_cast<double>(change);
        if (sum > most) {
            most = sum;
            peak_us = time;
        }
    }

    std::vector<std::int64_t> times{peak_us, last_us_};
    const auto intervals = static_cast<std::int64_t>(limit - 2);
    for (std::int64_t i = 0; i < intervals; ++i) {
        times.push_back(first_us + (last_us_ - first_us) / intervals * i);
    }
    std::sort(times.begin(), times.end());
    times.erase(std::unique(times.begin(), times.end()), times.end());
    const auto peak = std::find(times.begin(), times.end(), peak_us) - times.begin();
    return {times, static_cast<std::size_t>(peak)};
}

MassifSum::MassifSum(MassifStyle style, analysis::Identity identity)
    : style_(std::move(style)), index_(identity), snapshots_{{{.tree = massif::Tree::detailed}}} {}

MassifSum::MassifSum(MassifStyle style, WallClock& clock) : style_(std::move(style)) {
    style_.time_unit = "ms";
    const WallClock::Moments moments = clock.choose(style_.max_snapshots);
    unix_us_ = moments.unix_us;
    for (std::size_t i = 0; i < unix_us_.size(); ++i) {
        const bool is_detailed =
            (i + 1) % style_.detailed_frequency == 0 || i + 1 == unix_us_.size();
        snapshots_.push_back(
            {{.time = static_cast<std::uint64_t>(unix_us_[i] - unix_us_.front()) / 1000,
              .tree = is_detailed ? massif::Tree::detailed : massif::Tree::empty}});
    }
    snapshots_[moments.peak].figures.tree = massif::Tree::peak;
}

void MassifSum::add_state(const analysis::CodeModel& code, std::size_t state) {
    const Profile& profile = code.profile();
    style_.add_lacks(profile.lacks);
    LiveStacks live(code, index_);
    Snapshot& sum = snapshots_.front();
    add(profile, state, live, sum);
    sum.figures.time = std::max(sum.figures.time, massif_figures(profile, state).time);
    ++processes_;
}

void MassifSum::add_history(const analysis::CodeModel& code) {
    const Profile& profile = code.profile();
    style_.add_lacks(profile.lacks);
    LiveStacks live(code, index_);
    const std::vector<std::int64_t> times = state_times(profile);
    for (std::size_t i = 0; i < snapshots_.size(); ++i) {
        const auto next = std::upper_bound(times.begin(), times.end(), unix_us_[i]);
        if (next != times.begin() && !(profile.complete && unix_us_[i] > times.back())) {
            add(profile, next - times.begin() - 1, live, snapshots_[i]);
        }
    }
    ++processes_;
}

void MassifSum::add(const Profile& profile, std::size_t state, LiveStacks& live, Snapshot& sum) {
    const massif::Snapshot figures = massif_figures(profile, state);
    sum.figures.heap_bytes += figures.heap_bytes;
    sum.figures.extra_bytes += figures.extra_bytes;
    sum.figures.stack_bytes += figures.stack_bytes;
    if (sum.figures.tree == massif::Tree::empty) {
        return;
    }
    for (const auto [stack, bytes] : live.at(state)) {
        sum.bytes_by_stack.resize(std::max<std::size_t>(sum.bytes_by_stack.size(), stack + 1));
        sum.bytes_by_stack[stack] += bytes;
    }
}

void MassifSum::write(const Sink& sink) {
    MassifStyle style = style_;
    if (processes_ > 1) {
        style.description.push_back(fmt::format("(the sum of {} processes)", processes_));
    }
    MassifOutput output(style, index_, sink);
    for (const Snapshot& snapshot : snapshots_) {
        std::vector<massif::WeighedStack> stacks;
        for (std::uint32_t stack = 0; stack < snapshot.bytes_by_stack.size(); ++stack) {
            if (snapshot.bytes_by_stack[stack] != 0) {
                stacks.push_back({stack, snapshot.bytes_by_stack[stack]});
            }
        }
        output.write(snapshot.figures, stacks);
    }
}

}  // namespace heapscope::report::exports
