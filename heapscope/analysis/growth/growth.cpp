#include "heapscope/analysis/growth/growth.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "heapscope/analysis/activity.h"
#include "heapscope/analysis/growth/sites.h"
#include "heapscope/analysis/growth/span_over_time.h"
#include "heapscope/analysis/growth/teardown.h"
#include "heapscope/analysis/growth/thresholds.h"
#include "heapscope/base/text.h"
#include "heapscope/base/units.h"
#include "heapscope/profile/error.h"
#include "heapscope/profile/timeline.h"

namespace heapscope::growth {
namespace {

using profile::MemoryKind;
using profile::Profile;

std::size_t select_bound(const Profile& profile, std::string_view selector,
                         const std::optional<profile::Series>& series) {
    if (!consume(selector, "step:")) {
        return profile::select_state(profile, selector);
    }
    const std::optional<std::uint64_t> step = parse_count(selector);
    if (!series || !step || *step >= series->states.size()) {
        throw Error(
            fmt::format("{}: there is no step {}; {}", profile.path, selector,
                        series ? fmt::format("they run from 0 to {}", series->states.size() - 1)
                               : "it is judged over time"));
    }
    return series->states[*step];
}

StateRange select_range(const Profile& profile, const Options& options,
                        const std::optional<profile::Series>& series) {
    const StateRange range{options.from ? select_bound(profile, *options.from, series) : 0,
                           options.to ? select_bound(profile, *options.to, series) : SIZE_MAX};
    if (range.first > range.last) {
        throw Error(fmt::format("{}: --from {} comes after --to {}", profile.path,
                                options.from.value_or(""), options.to.value_or("")));
    }
    return range;
}

/// Fills in the summary's basis and series.
Span choose_span(const Profile& profile, const Options& options, Summary& summary) {
    std::optional<profile::Series> chosen;
    for (profile::Series& series : profile::all_series(profile, options.series)) {
        if (!chosen && !options.over_time && options.series.value_or(series.name) == series.name) {
            summary.series = series.name;
            chosen = std::move(series);
        } else {
            summary.other_series.push_back(series.name);
        }
    }
    if (!chosen && options.series) {
        summary.basis = Basis::no_such_series;
        summary.series = *options.series;
        return {};
    }
    if (analysis::activity_with_mappings(profile) == analysis::Activity::none) {
        summary.basis = Basis::never_recorded;
        summary.only_stacks = analysis::has_only_stacks(profile);
        summary.reasons = profile.notes;
        return {};
    }
    summary.basis = chosen ? Basis::steps : Basis::time;
    try {
        const StateRange range = select_range(profile, options, chosen);
        return chosen ? span_of_steps(profile, chosen->states, range)
                      : span_over_time(profile, range);
    } catch (const Error& error) {
        // Another process of the run may have what was asked for.
        summary.basis = Basis::no_such_series;
        summary.range_error = error.what();
        return {};
    }
}

/// Returns how many samples, at the present pace, would span `threshold::milliseconds`.
std::size_t samples_to_last(const Span& span) {
    const auto gaps = static_cast<double>(span.states.size()) - 1;
    const double pace = gaps > 0 ? gaps / span.length() : 0;
    return std::max(threshold::samples,
                    1 + static_cast<std::size_t>(std::ceil(pace * threshold::milliseconds)));
}

/// Judges the heap, which also ends the span at its teardown, and then each other kind of memory
/// that the process has.
std::vector<JudgedKind> judge_kinds(const analysis::CodeModel& code, const Options& options,
                                    Span& span) {
    SiteTracks heap = tracks_of(code, span, MemoryKind::heap, options.judges_every_stack);
    if (const std::size_t kept = steps_before_teardown(heap.series, span.teardown_room);
        kept < span.whole_steps()) {
        span.keep_first(kept);
        heap.series.keep_first(kept);
    }
    std::vector<JudgedKind> kinds;
    kinds.push_back({MemoryKind::heap, std::move(heap)});
    for (const MemoryKind kind : {MemoryKind::mapping, MemoryKind::stack}) {
        if (std::ranges::count(code.profile().sites, kind, &profile::Site::kind) > 0) {
            kinds.push_back({kind, tracks_of(code, span, kind, options.judges_every_stack)});
            Series& series = kinds.back().tracks.series;
            if (const std::size_t kept = samples_before_teardown(series, span);
                kept < series.whole_steps()) {
                series.keep_first(kept);
            }
        }
    }
    for (JudgedKind& judged : kinds) {
        judged.found = span.is_too_brief() ? Findings{.steps_needed = samples_to_last(span)}
                                           : find_growth(judged.tracks.series);
    }
    return kinds;
}

double& rate_of(MemoryKind kind, Summary& summary) {
    if (kind == MemoryKind::heap) {
        return summary.bytes_rate;
    }
    return kind == MemoryKind::mapping ? summary.mapping_rate : summary.stack_rate;
}

void add_up(const JudgedKind& judged, Summary& summary) {
    const Findings& found = judged.found;
    const std::size_t counts = judged.kind == MemoryKind::heap && !summary.totals_only ? 1 : 0;
    summary.verdict = std::min(summary.verdict, found.verdict);
    summary.detectable_rate = std::max(summary.detectable_rate, found.detectable_rate);
    summary.samples_needed = std::max(
        summary.samples_needed, found.steps_needed + summary.unrecorded_steps +
                                    (summary.basis == Basis::steps ? summary.teardown_samples : 0));
    for (const Finding& site : found.sites) {
        if (is_growing(site.pattern)) {
            rate_of(judged.kind, summary) += site.bytes_rate;
            summary.exact_rate = summary.exact_rate && site.exact_rate;
            summary.growing_sites += counts;
        } else if (site.pattern == Pattern::undecided) {
            summary.undecided_bytes_rate += site.bytes_rate;
        }
    }
    for (const Finding& site : found.ignored) {
        if (site.pattern <= Pattern::undecided) {
            summary.ignored_bytes_rate += site.bytes_rate;
            summary.ignored_stacks += site.tracks.size();
        }
    }
    summary.changed_sites += counts * found.sites.size();
}

void add_causes(const analysis::CodeModel& code, const Span& span,
                std::span<const JudgedKind> kinds, std::size_t most_others, Growth& growth) {
    for (const auto& [kind, tracks, found] : kinds) {
        Causes causes = causes_of(found.sites, code, tracks, span, most_others);
        std::ranges::move(causes.listed, std::back_inserter(growth.causes));
        growth.summary.other_causes += causes.others;
    }
    std::ranges::stable_sort(growth.causes, is_worse);
    std::set<analysis::ManagedHeap> seen{analysis::ManagedHeap::none};
    CauseHolders holders(code, span);
    for (Cause& cause : growth.causes) {
        cause.leads_managed_heap = seen.insert(cause.managed_heap).second;
        if (cause.kind == MemoryKind::heap && cause.pattern <= Pattern::replacement) {
            cause.held_by = holders.find(cause.fingerprints);
        }
    }
    growth.summary.missing_holders = why_no_holders(code.profile());
}

bool grows_outside_heap(const JudgedKind& judged) {
    return judged.kind != MemoryKind::heap &&
           (judged.found.verdict == Verdict::growing ||
            std::ranges::any_of(judged.found.ignored, is_growing, &Finding::pattern));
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
    summary.peak_bytes = profile.states.empty() ? 0 : profile.states[profile.peak].bytes();
    Span span = choose_span(profile, options, summary);
    summary.time_unit = span.time_unit;
    summary.samples = span.whole_steps() + span.unrecorded_steps;
    summary.unrecorded_steps = span.unrecorded_steps;
    summary.idle_us = span.idle_us;
    summary.totals_only = span.totals_only;
    summary.too_brief = span.is_too_brief();

    const std::vector<JudgedKind> kinds = judge_kinds(code, options, span);
    summary.teardown_samples = span.teardown;
    summary.verdict = Verdict::steady;
    for (const JudgedKind& judged : kinds) {
        add_up(judged, summary);
    }
    summary.resident = judge_resident(code, span, options.limit);
    const JudgedKind& heap = kinds.front();
    for (std::size_t i = 0; i < std::min(options.max_sites, summary.changed_sites); ++i) {
        growth.sites.push_back(site_of(heap.found.sites[i], code, heap.tracks, span));
    }
    if (options.max_sites > 0 && !summary.totals_only) {
        add_causes(code, span, kinds, options.max_sites, growth);
    }
    if (options.max_sites > 0 && summary.basis == Basis::time && summary.other_series.empty()) {
        summary.step_function = guess_step_function(code, span);
    }
    if (options.limit && span.whole_steps() > 0) {
        summary.forecast = forecast(profile, span, {&heap, 1}, *options.limit);
        if (profile.has.whole_heap && std::ranges::any_of(kinds, grows_outside_heap)) {
            summary.total_forecast = forecast(profile, span, kinds, *options.limit);
        }
    }
    return growth;
}

}  // namespace heapscope::growth
