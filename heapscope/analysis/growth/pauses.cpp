#include "heapscope/analysis/growth/pauses.h"

#include <algorithm>
#include <limits>

#include "heapscope/analysis/growth/thresholds.h"

namespace heapscope::growth {
namespace {

using profile::Gauge;
using profile::Profile;

double allocations_in(const Profile& profile, StateRange range) {
    const auto at = [&](std::size_t state) {
        return static_cast<double>(
            profile.states[state].totals[profile::Counter::allocated_blocks]);
    };
    return at(range.last) - at(range.first);
}

double gauge_in(const Profile& profile, StateRange range, Gauge gauge) {
    return static_cast<double>(profile.states[range.last].gauges[gauge]) -
           static_cast<double>(profile.states[range.first].gauges[gauge]);
}

/// Scores each interval between two states: its length, minus the time that an idle process would
/// need for the same allocations or processor time. A positive score means idle.
std::vector<double> idleness(const Profile& profile, StateRange range, double allocations_per_us) {
    std::vector<double> scores;
    for (std::size_t state = range.first; state < range.last; ++state) {
        const StateRange interval{state, state + 1};
        scores.push_back(
            wall_time_of(profile, interval) -
            std::max(allocations_in(profile, interval) / allocations_per_us,
                     gauge_in(profile, interval, Gauge::processor_us) / threshold::idle_processor));
    }
    return scores;
}

/// Finds the run of scores with the highest sum, by Kadane's algorithm, and takes it out.
std::optional<StateRange> take_idlest(std::vector<double>& scores, std::size_t first_state) {
    StateRange best{0, 0};
    double best_sum = 0;
    double sum = 0;
    for (std::size_t begin = 0, i = 0; i < scores.size(); ++i) {
        begin = sum > 0 ? begin : i;
        sum = std::max(sum, 0.0) + scores[i];
        if (sum > best_sum) {
            best_sum = sum;
            best = {begin, i + 1};
        }
    }
    std::ranges::fill(std::span(scores).subspan(best.first, best.last - best.first),
                      -std::numeric_limits<double>::infinity());
    return best_sum > 0
               ? std::optional(StateRange{first_state + best.first, first_state + best.last})
               : std::nullopt;
}

/// Where the process first waits, or has run for as long as a start-up may take.
std::size_t end_of_start_up(const Profile& profile, StateRange range) {
    const std::vector<double> scores = idleness(profile, range, threshold::idle_allocations_per_us);
    std::size_t state = range.first;
    while (state < range.last && scores[state - range.first] < threshold::first_wait_us &&
           wall_time_of(profile, {0, state}) < threshold::start_up_us) {
        ++state;
    }
    return state;
}

}  // namespace

double wall_time_of(const Profile& profile, StateRange range) {
    return gauge_in(profile, range, Gauge::wall_us);
}

std::vector<StateRange> find_long_pauses(const Profile& profile, StateRange range,
                                         bool by_the_clock) {
    if (!profile.has.wall_clock || range.first >= range.last ||
        (!by_the_clock && gauge_in(profile, range, Gauge::processor_us) == 0)) {
        return {};
    }
    range.first = end_of_start_up(profile, range);
    if (allocations_in(profile, range) <= 0 || wall_time_of(profile, range) <= 0) {
        return {};
    }
    const double mean_pace = allocations_in(profile, range) / wall_time_of(profile, range);
    std::vector<double> scores = idleness(
        profile, range,
        std::min(threshold::idle_allocations * mean_pace, threshold::idle_allocations_per_us));
    std::vector<StateRange> pauses;
    double usual = std::numeric_limits<double>::infinity();
    while (pauses.size() < threshold::rhythm_pauses) {
        const std::optional<StateRange> pause = take_idlest(scores, range.first);
        usual = std::min(usual, pause ? wall_time_of(profile, *pause) : 0);
        if (!pause) {
            break;
        }
        pauses.push_back(*pause);
    }
    const double least_us = 1000 * threshold::milliseconds;
    std::erase_if(pauses, [&](StateRange pause) {
        return wall_time_of(profile, pause) <= std::max(threshold::stray * usual, least_us);
    });
    double load_us = wall_time_of(profile, range);
    for (const StateRange pause : pauses) {
        load_us -= wall_time_of(profile, pause);
    }
    return load_us >= least_us ? pauses : std::vector<StateRange>{};
}

}  // namespace heapscope::growth
