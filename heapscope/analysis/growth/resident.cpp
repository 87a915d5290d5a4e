#include "heapscope/analysis/growth/resident.h"

#include <algorithm>
#include <cmath>

#include "heapscope/analysis/growth/findings.h"
#include "heapscope/analysis/growth/teardown.h"
#include "heapscope/analysis/growth/thresholds.h"
#include "heapscope/analysis/growth/tracks.h"

namespace heapscope::growth {
namespace {

using profile::Profile;

std::int64_t resident_at(const Profile& profile, std::size_t state) {
    return profile.states[state].program_resident_bytes();
}

/// The numbers of the span's samples that were measured.
std::vector<std::uint32_t> measured_samples(const Profile& profile, const Span& span) {
    std::vector<std::uint32_t> samples;
    for (std::uint32_t sample = 0; sample < span.whole_steps(); ++sample) {
        if (profile.states[span.states[sample]].has_resident) {
            samples.push_back(sample);
        }
    }
    return samples;
}

/// One track, which keeps its value from one measurement to the next.
Series resident_series(const Profile& profile, const Span& span,
                       std::span<const std::uint32_t> samples) {
    Changes changes;
    std::int64_t before = 0;
    for (const std::uint32_t sample : samples) {
        const std::int64_t bytes = resident_at(profile, span.states[sample]);
        changes.push_back({changes.empty() ? 0 : sample, static_cast<double>(bytes - before)});
        before = bytes;
    }
    Series series = empty_series(span);
    series.tracks.push_back({combined(std::move(changes))});
    series.keep_first(samples.back() + 1);
    return series;
}

/// Returns steady unless the curve gains a large share of its size in the second half. The trend
/// tests may take such a gain for a fading warm-up, but it comes too late to be one. A single rise
/// before the last quarter counts as a jump.
Verdict judge_late_climb(const Curve& curve) {
    const Curve floor = curve.envelope();
    double rises = 0;
    double last_rise = 0;
    double level = floor.value_at(curve.half_way());
    for (const Point& point : std::span(floor.points).subspan(floor.index_at(curve.half_way()))) {
        if (point.value >= level + threshold::resident_noise) {
            level = point.value;
            last_rise = point.at;
            ++rises;
        }
    }
    const auto first_half = std::span(curve.points).first(curve.index_at(curve.half_way()) + 1);
    const double earlier_high = std::ranges::max(first_half, {}, &Point::value).value;
    const bool is_recent = last_rise > (curve.half_way() + curve.end) / 2;
    if (level < (1 + threshold::resident_climb) * earlier_high || (rises < 2 && !is_recent)) {
        return Verdict::steady;
    }
    return rises >= threshold::rises && is_recent ? Verdict::growing : Verdict::undecided;
}

/// Whether it falls by more than the kernel's jitter several times after the position `from`.
bool swings(const Curve& curve, double from) {
    double falls = 0;
    for (std::size_t next = curve.index_at(from) + 1; next < curve.points.size(); ++next) {
        const double fall = curve.points[next - 1].value - curve.points[next].value;
        falls += fall >= threshold::resident_noise ? 1 : 0;
    }
    return falls >= threshold::rises;
}

/// The measurements of the second half, or since the rise began if that was later.
Measurements recent_measurements(const Span& span, std::span<const std::uint32_t> samples,
                                 double half_way, double since) {
    const auto position = [&](std::uint32_t sample) { return span.positions[sample]; };
    const auto first = std::max(std::ranges::upper_bound(samples, half_way, {}, position),
                                std::ranges::lower_bound(samples, since, {}, position));
    Measurements recent;
    for (auto next = std::clamp(first, samples.begin() + 1, samples.end() - 1) - 1;
         next != samples.end(); ++next) {
        recent.push_back({span.states[*next], position(*next)});
    }
    return recent;
}

void add_forecast(const Profile& profile, const Span& span, std::span<const std::uint32_t> samples,
                  std::int64_t limit, Resident& resident) {
    const auto reached = std::ranges::find_if(samples, [&](std::uint32_t sample) {
        return resident_at(profile, span.states[sample]) >= limit;
    });
    resident.reached_limit = reached != samples.end();
    if (resident.reached_limit) {
        resident.limit_time = span.times[*reached];
    } else if (resident.verdict == Verdict::growing) {
        const auto room = static_cast<double>(limit - resident.last_bytes);
        resident.limit_time = span.times[samples.back()] + std::ceil(room / resident.bytes_rate);
    }
}

void add_verdict(const analysis::CodeModel& code, const Span& span,
                 std::span<const std::uint32_t> samples, Resident& resident) {
    const Series series = resident_series(code.profile(), span, samples);
    const Curve curve =
        Curve::of(series.tracks[0].changes, &Change::bytes, series, series.whole_steps());
    const Findings found = find_growth(series);
    const double warm = threshold::start_up * curve.end;
    resident.verdict = Verdict::steady;
    resident.detectable_rate =
        std::max(found.detectable_rate, threshold::resident_noise / (curve.end - warm));
    resident.is_noisy = swings(curve, warm);
    const Verdict verdict = std::min(found.verdict, judge_late_climb(curve));
    if (curve.points.back().value - curve.value_at(warm) < threshold::resident_noise ||
        verdict == Verdict::steady) {
        return;
    }
    const Measurements recent =
        recent_measurements(span, samples, curve.half_way(), found.sites.front().since);
    const double rate = fitted_rate(code.profile(), recent, [](const profile::State& state) {
        return state.program_resident_bytes();
    });
    if (rate > 0) {
        resident.verdict = verdict;
        resident.bytes_rate = rate;
        resident.rise = explain_rise(code, span.range, recent);
    }
}

}  // namespace

bool Resident::has_levelled_off() const {
    const double least_gain = std::max(threshold::resident_noise,
                                       threshold::resident_climb * static_cast<double>(last_bytes));
    return verdict == Verdict::steady && static_cast<double>(last_bytes - first_bytes) > least_gain;
}

std::optional<Resident> judge_resident(const analysis::CodeModel& code, const Span& span,
                                       std::optional<std::int64_t> limit) {
    const Profile& profile = code.profile();
    if (profile.only_thread ||
        std::ranges::none_of(profile.states, &profile::State::has_resident)) {
        return std::nullopt;
    }
    std::vector<std::uint32_t> samples = measured_samples(profile, span);
    if (samples.empty()) {
        return Resident{};
    }
    const std::size_t kept = samples_before_teardown(resident_series(profile, span, samples), span);
    while (samples.size() > threshold::samples && samples.back() >= kept) {
        samples.pop_back();
    }
    Resident resident{.samples = samples.size(),
                      .first_bytes = resident_at(profile, span.states[samples.front()]),
                      .last_bytes = resident_at(profile, span.states[samples.back()])};
    if (samples.size() >= threshold::samples && !span.is_too_brief()) {
        add_verdict(code, span, samples, resident);
    }
    if (resident.has_levelled_off()) {
        resident.rise = explain_rise(code, span.range, recent_measurements(span, samples, 0, 0));
    }
    if (limit) {
        add_forecast(profile, span, samples, *limit, resident);
    }
    return resident;
}

}  // namespace heapscope::growth
