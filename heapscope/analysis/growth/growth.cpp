#include "heapscope/analysis/growth/growth.h"

#include <algorithm>
#include <cmath>

#include "heapscope/analysis/activity.h"
#include "heapscope/analysis/growth/median.h"
#include "heapscope/analysis/growth/sites.h"
#include "heapscope/analysis/growth/teardown.h"
#include "heapscope/analysis/growth/tracks.h"
#include "heapscope/profile/timeline.h"

namespace heapscope::growth {
namespace {

using profile::Profile;

/// Fills in the summary's basis and series.
Sampling choose_sampling(const Profile& profile, const Options& options, Summary& summary) {
    std::optional<Sampling> sampling;
    for (profile::Series& series : profile::all_series(profile, options.series)) {
        if (!sampling && !options.over_time &&
            options.series.value_or(series.name) == series.name) {
            summary.series = series.name;
            sampling = sample_steps(std::move(series.states));
        } else {
            summary.other_series.push_back(series.name);
        }
    }
    if (!sampling && options.series) {
        summary.basis = Basis::no_such_series;
        summary.series = *options.series;
        return {};
    }
    if (analysis::activity_of(profile) == analysis::Activity::none) {
        summary.basis = Basis::never_recorded;
        summary.reasons = profile.notes;
        return {};
    }
    summary.basis = sampling ? Basis::steps : Basis::time;
    return sampling ? std::move(*sampling) : sample_over_time(profile);
}

/// Takes the steps of the program's clean-up out of all three.
Findings find_growth_by_step(Series& series, Sampling& judged, Sampling& all) {
    if (judged.states.size() <= min_steps) {
        return find_growth(series);
    }
    // One judged step may stand for many in which recording was off.
    const std::size_t last_of_the_run = *(all.states.end() - most_teardown_steps - 1);
    const auto later = std::ranges::count_if(
        judged.states, [=](std::size_t state) { return state >= last_of_the_run; });
    Findings found = find_growth_before_teardown(series, static_cast<std::size_t>(later) - 1);
    judged.keep_first(series.positions.size());
    all.keep_first(static_cast<std::size_t>(
        std::ranges::upper_bound(all.states, judged.states.back()) - all.states.begin()));
    return found;
}

/// How many samples at this pace would be enough for the clock.
std::size_t samples_to_last(const Sampling& sampling) {
    const auto gaps = static_cast<double>(sampling.states.size()) - 1;
    const double pace = gaps > 0 ? gaps / sampling.span() : 0;
    return std::max(min_steps, 1 + static_cast<std::size_t>(std::ceil(pace * least_milliseconds)));
}

void add_up(const Findings& found, Summary& summary) {
    summary.verdict = found.verdict;
    summary.samples_needed = found.steps_needed + summary.unrecorded_steps +
                             (summary.basis == Basis::steps ? summary.teardown_samples : 0);
    for (const Finding& site : found.sites) {
        if (is_growing(site.pattern())) {
            summary.bytes_rate += site.trend.bytes_rate;
            summary.exact_rate = summary.exact_rate && site.trend.exact_rate;
            summary.growing_sites += summary.totals_only ? 0 : 1;
        } else if (site.pattern() == Pattern::undecided) {
            summary.undecided_bytes_rate += site.trend.bytes_rate;
        }
    }
    for (const Finding& site : found.ignored) {
        if (site.pattern() <= Pattern::undecided) {
            summary.ignored_bytes_rate += site.trend.bytes_rate;
            summary.ignored_stacks += site.tracks.size();
        }
    }
    summary.changed_sites = summary.totals_only ? 0 : found.sites.size();
}

double unrecorded_at(const Profile& profile, std::size_t state) {
    return static_cast<double>(profile.states[state].gauges[profile::Gauge::unrecorded_bytes]);
}

/// The unrecorded bytes that go in most steps, and are not replaced.
double unrecorded_fall(const Profile& profile, const Sampling& sampling, const Findings& found) {
    std::vector<double> slopes;
    for (std::size_t i = sampling.states.size() / 2; i + 1 < sampling.states.size(); ++i) {
        slopes.push_back((unrecorded_at(profile, sampling.states[i + 1]) -
                          unrecorded_at(profile, sampling.states[i])) /
                         (sampling.positions[i + 1] - sampling.positions[i]));
    }
    double change = slopes.empty() ? 0 : median(std::move(slopes));
    for (const Finding& site : found.sites) {
        change += site.pattern() == Pattern::replacement ? site.trend.bytes_rate : 0;
    }
    return std::max(0.0, -change);
}

LimitForecast forecast(const Profile& profile, const Sampling& sampling, std::int64_t limit,
                       double rate, double fall) {
    LimitForecast result{.limit = limit};
    const auto room = [&] { return static_cast<double>(limit) - result.heap_bytes; };
    for (std::size_t i = 0; i < sampling.states.size(); ++i) {
        const profile::State& state = profile.states[sampling.states[i]];
        result.heap_bytes = static_cast<double>(state.bytes() + state.inherited_bytes) +
                            unrecorded_at(profile, sampling.states[i]);
        if (room() <= 0 && !result.already_reached) {
            result.already_reached = true;
            result.position = sampling.origin + sampling.positions[i];
        }
    }
    if (!result.already_reached && rate > 0) {
        // A rate such as a third is not exact in binary, and must not cost a whole step.
        constexpr double rounding = 1 - 1e-13;
        // The fall ends when no unrecorded bytes are left.
        double distance = (room() + unrecorded_at(profile, sampling.states.back())) / rate;
        distance = rate > fall ? std::min(distance, room() / (rate - fall)) : distance;
        result.position =
            sampling.origin + sampling.positions.back() + std::ceil(distance * rounding);
    }
    return result;
}

}  // namespace

Growth analyse(const analysis::CodeModel& code, const Options& options) {
    const Profile& profile = code.profile();
    Growth growth{.summary = {.process = profile.process,
                              .path = profile.path,
                              .has = profile.has,
                              .only_thread = profile.only_thread,
                              .is_filtered = code.is_filtered()}};
    Summary& summary = growth.summary;
    Sampling sampling = choose_sampling(profile, options, summary);
    summary.time_unit = sampling.time_unit;
    summary.samples = sampling.states.size();
    summary.totals_only = sampling.totals_only;
    summary.too_brief = sampling.is_too_brief();

    const bool by_step = summary.basis == Basis::steps;
    Sampling judged = by_step ? while_recording(profile, sampling) : sampling;
    SiteTracks tracks = tracks_of(code, judged, options.judges_every_stack);
    Findings found;
    if (summary.too_brief) {
        found.steps_needed = samples_to_last(sampling);
    } else {
        found = by_step ? find_growth_by_step(tracks.series, judged, sampling)
                        : find_growth(tracks.series);
    }
    summary.teardown_samples = sampling.teardown;
    summary.unrecorded_steps = sampling.states.size() - judged.states.size();
    add_up(found, summary);
    for (std::size_t i = 0; i < std::min(options.max_sites, summary.changed_sites); ++i) {
        growth.sites.push_back(site_of(found.sites[i], code, tracks));
    }
    if (!growth.sites.empty()) {
        Causes causes = causes_of(found.sites, code, tracks, options.max_sites);
        growth.causes = std::move(causes.listed);
        summary.other_causes = causes.others;
    }
    if (options.limit && summary.samples > 0) {
        // Ignored stacks fill the heap all the same.
        summary.forecast = forecast(profile, sampling, *options.limit,
                                    summary.bytes_rate + summary.ignored_bytes_rate,
                                    unrecorded_fall(profile, judged, found));
    }
    return growth;
}

}  // namespace heapscope::growth
