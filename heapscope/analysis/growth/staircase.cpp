#include <algorithm>
#include <cmath>
#include <vector>

#include "heapscope/analysis/growth/rises.h"
#include "heapscope/analysis/growth/shapes.h"

namespace heapscope::growth {
namespace {

constexpr std::size_t min_rises = 3;
/// A gap this many times every other one separates two episodes.
constexpr double pause_gaps = 6;
/// With this many rises in the second half, growth is going on however small they are.
constexpr std::size_t persistent_rises = 6;
/// More rises than one-off allocations would plausibly add up to.
constexpr std::size_t countless_rises = 50;

bool close(double a, double b, double share) {
    return std::abs(a - b) <= share * std::max(a, b);
}

std::size_t count_recent(Rises rises, const Curve& curve) {
    const auto early = [&](const Rise& rise) { return rise.at <= curve.half_way(); };
    return static_cast<std::size_t>(rises.end() - std::ranges::partition_point(rises, early));
}

/// The rises of the second half, or the last `at_least` if those are more.
Rises recent(Rises rises, const Curve& curve, std::size_t at_least) {
    return rises.last(std::min(rises.size(), std::max(at_least, count_recent(rises, curve))));
}

/// The last rises that have one size and one gap.
Rises final_rhythm(Rises rises) {
    std::size_t first = rises.size() - 1;
    while (first > 0 && rises[first - 1].size == rises.back().size &&
           gap_before(rises, first) == last_gap(rises)) {
        --first;
    }
    return rises.subspan(first);
}

/// Independent noise puts its values in rising order once in (rises + 1)! runs, and at an even
/// pace far more rarely.
double chance_of(Rises rises) {
    constexpr double even_pace_odds = 0.002;
    const Rises last = rises.last(min_rises);
    const bool even =
        count_of_size(last, last[0].size) == min_rises ||
        (rises.size() > min_rises &&
         close(last[0].size / gap_before(rises, rises.size() - min_rises),
               last[1].size / gap_before(last, 1), 0.05) &&
         close(last[1].size / gap_before(last, 1), last[2].size / last_gap(last), 0.05));
    return (even ? even_pace_odds : 1) /
           std::tgamma(static_cast<double>(std::min<std::size_t>(rises.size(), 30) + 2));
}

Pattern pace_pattern(Rises episode, const Curve& curve, Pattern otherwise) {
    const double mean_gap =
        (episode.back().at - episode.front().at) / static_cast<double>(episode.size() - 1);
    if (episode.front().at > std::max(curve.end / 4, curve.second) + pause_gaps / 2 * mean_gap) {
        return Pattern::late;
    }
    const bool nearly_every_sample = 3 * episode.size() >= 2 * (curve.samples - 1);
    return nearly_every_sample ? Pattern::linear : otherwise;
}

std::optional<Trend> rhythm_trend(Rises rises, const Curve& curve) {
    const Rises rhythm = final_rhythm(rises);
    if (rhythm.size() < std::max(min_rises, count_recent(rises, curve)) ||
        rhythm.back().at <= curve.half_way() ||
        tail(rhythm, curve) > tail_gaps * last_gap(rhythm)) {
        return std::nullopt;
    }
    // In a short run, a count that wanders over a few values can take three equal steps.
    const double short_count_odds =
        4 * std::pow(5.0, -static_cast<double>(std::min<std::size_t>(curve.samples, 30)));
    const bool each_step = last_gap(rhythm) == curve.second;
    const Pattern pattern =
        pace_pattern(rises, curve, each_step ? Pattern::linear : Pattern::periodic);
    return Trend{.pattern = pattern == Pattern::linear && !each_step ? Pattern::periodic : pattern,
                 .evidence = Evidence::exact,
                 .rate = rhythm.back().size / last_gap(rhythm),
                 .since = rises.front().at,
                 .chance = rises.size() + 1 == curve.samples ? 0 : short_count_odds,
                 .decided_at = curve.end + last_gap(rhythm)};
}

/// A hash table's sizes are primes near the double, and some buffers add a little on top.
bool roughly_doubles(const Rise& rise) {
    const double before = rise.top - rise.size;
    return rise.top >= 1.9 * before && rise.top <= 2.3 * before;
}

/// Whether the last three rises multiply either the value or, beside other blocks, their own size.
bool is_geometric(Rises rises) {
    constexpr double least_factor = 1.1;
    constexpr double slack = 0.02;
    const Rises last = rises.last(min_rises);
    if (std::ranges::all_of(last, roughly_doubles)) {
        return true;
    }
    const double factor = last[2].size / last[1].size;
    return factor >= least_factor && (close(factor, last[1].size / last[0].size, slack) ||
                                      (close(factor, last[2].top / last[1].top, slack) &&
                                       close(factor, last[1].top / last[0].top, slack)));
}

std::optional<Trend> doubling_trend(Rises rises, const Curve& curve) {
    if (!is_geometric(rises) ||
        (count_recent(rises, curve) > min_rises && !is_geometric(rises.first(rises.size() - 1)))) {
        return std::nullopt;
    }
    const double earlier_size = rises[rises.size() - 2].size;
    const double factor = rises.back().size / earlier_size;
    const double gap = last_gap(rises);
    // The room just added lasts `factor` times as long as the room before it. Gaps are whole steps,
    // so one step of doubt goes to growth, unless the second half is level.
    const double patience = rises.back().at >= curve.half_way()
                                ? std::max(tail_gaps, factor) * gap + 1
                                : factor * (gap - 1);
    const double earlier_gap = gap_before(rises, rises.size() - 2);
    const bool is_overdue = tail(rises, curve) > patience;
    if ((is_overdue && tail(rises, curve) >= factor * gap) ||
        gap > factor * (earlier_gap + 1) * tail_gaps ||
        (count_recent(rises, curve) == 0 && factor != 2 && gap == 1)) {
        return std::nullopt;
    }
    const bool exponential = count_recent(rises, curve) >= min_rises && gap <= earlier_gap;
    const bool doubles = factor == 2 || rises.size() > min_rises;
    return Trend{.pattern = is_overdue ? Pattern::undecided : Pattern::doubling,
                 .evidence = doubles ? Evidence::exact : Evidence::weak,
                 .rate = (exponential ? rises.back().size : earlier_size) / gap,
                 .since = rises.front().at,
                 .chance = factor == 2 ? 0 : chance_of(rises) / 10,
                 .decided_at = curve.end + factor * gap};
}

/// The rises after a pause that dwarfs every other gap, such as the one after a warm-up.
Rises last_episode(Rises rises) {
    std::size_t pause = 0;
    double longest = 0;
    double runner_up = 0;
    for (std::size_t i = 1; i < rises.size(); ++i) {
        const double gap = gap_before(rises, i);
        runner_up = std::max(runner_up, std::min(gap, longest));
        if (gap > longest) {
            longest = gap;
            pause = i;
        }
    }
    return runner_up > 0 && longest > pause_gaps * runner_up ? rises.subspan(pause) : rises;
}

double longest_gap(Rises rises) {
    double longest = 0;
    for (std::size_t i = 1; i < rises.size(); ++i) {
        longest = std::max(longest, gap_before(rises, i));
    }
    return longest;
}

/// A buffer that follows the largest demand so far rises ever more rarely, by ever less, and
/// by little against its size.
bool is_fading(Rises rises, const Curve& curve) {
    constexpr double slowdown = 4;
    const std::size_t late = count_recent(rises, curve);
    if (late >= persistent_rises || (late >= 2 && 2 * late + 2 >= curve.samples)) {
        return false;
    }
    const double start = rises.front().top - rises.front().size;
    const bool tops_up = late <= min_rises + 1 && 2 * gain(rises) < start &&
                         count_of_size(rises, rises.back().size) < rises.size();
    const Rises early = rises.first(rises.size() - late);
    return tops_up || slowdown * gain(rises.last(late)) < gain(early) ||
           (late == 1 && early.size() > min_rises);
}

std::optional<Trend> irregular_trend(Rises all, const Curve& curve) {
    // What appears at the second sample is set-up: the first may precede all recording.
    const bool set_up = all.front().at == curve.second && all.front().size == all.front().top;
    const Rises rises = last_episode(all.subspan(set_up ? 1 : 0));
    if (rises.size() < min_rises || count_recent(rises, curve) == 0 || is_fading(rises, curve) ||
        tail(rises, curve) > tail_gaps * longest_gap(rises)) {
        return std::nullopt;
    }
    const Rises late = recent(rises, curve, min_rises + 1);
    const bool alike =
        late.size() >= persistent_rises && 2 * count_of_size(late, median_size(late)) > late.size();
    return Trend{
        .pattern = pace_pattern(rises, curve, Pattern::irregular),
        .evidence = alike || late.size() >= countless_rises ? Evidence::strong : Evidence::weak,
        .rate = mean_rate(all, late.size(), curve),
        .since = rises.front().at,
        .chance = chance_of(all),
        .decided_at = curve.end + longest_gap(rises)};
}

/// Two rises that span the run and promise a third, which is not yet due.
std::optional<Trend> two_rise_trend(Rises rises, const Curve& curve) {
    const Rise& first = rises[0];
    const Rise& second = rises[1];
    const double gap = last_gap(rises);
    const double start = first.top - first.size;
    // A buffer from the set-up first shows when it has doubled, as if it had come from nothing.
    const bool was_unrecorded = curve.is_one_block && start == 0;
    if (first.at > gap + (was_unrecorded ? 1 : 0) || (start == 0 && first.at == curve.second)) {
        return std::nullopt;
    }
    Trend trend{.pattern = Pattern::undecided, .rate = first.size / gap, .since = first.at};
    if (first.size == second.size && tail(rises, curve) < gap) {
        trend.decided_at = second.at + gap;
        if (start == first.size && first.at == gap) {
            // The block that was there at the first sample is the third in the rhythm.
            trend.pattern = Pattern::periodic;
        }
        return trend;
    }
    if ((was_unrecorded || first.top == 2 * start) && second.top == 2 * first.top &&
        second.at >= curve.half_way() && tail(rises, curve) <= 2 * gap) {
        trend.decided_at = second.at + 2 * gap + 2;
        return trend;
    }
    return std::nullopt;
}

}  // namespace

std::optional<Trend> staircase_trend(Rises rises, const Curve& curve) {
    if (rises.size() < min_rises) {
        return rises.size() == 2 ? two_rise_trend(rises, curve) : std::nullopt;
    }
    if (const auto trend = rhythm_trend(rises, curve)) {
        return trend;
    }
    if (const auto trend = doubling_trend(rises, curve)) {
        return trend;
    }
    return irregular_trend(rises, curve);
}

}  // namespace heapscope::growth
