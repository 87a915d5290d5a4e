#include "heapscope/analysis/growth/findings.h"

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

namespace heapscope::growth {
namespace {

/// The accepted chance that some noisy site of a run rises like a growing one.
constexpr double accepted_chance = 0.005;
/// Each further rise makes chance at least this many times less likely.
constexpr double odds_of_a_rise = 5;

/// The more sites fluctuate, the more it takes to believe a few irregular rises.
void doubt_lucky_rises(const Series& series, std::vector<Finding>& sites) {
    const auto noisy = static_cast<double>(std::ranges::count_if(sites, [](const Finding& site) {
        return site.trend.fluctuates && site.pattern() > Pattern::replacement;
    }));
    const double end = series.positions.back();
    for (Finding& site : sites) {
        Trend& trend = site.trend.lead;
        const double excess =
            trend.chance * (noisy + (site.trend.fluctuates ? 1 : 0)) / accepted_chance;
        if (is_growing(trend.pattern) && excess > 1) {
            const double rises_wanted = std::ceil(std::log(excess) / std::log(odds_of_a_rise));
            trend.pattern = Pattern::undecided;
            trend.decided_at = end + rises_wanted * (trend.decided_at - end);
        }
    }
}

double largest_move(const Changes& changes) {
    double largest = 0;
    for (const Change& change : changes) {
        largest = std::max(largest, change.step == 0 ? 0 : std::abs(change.bytes));
    }
    return largest;
}

std::vector<Finding> ranked(const Series& series, std::vector<Finding> sites) {
    std::vector<std::tuple<Pattern, double, double, double, std::size_t>> order;
    order.reserve(sites.size());
    for (const Finding& site : sites) {
        order.emplace_back(listing_group(site.pattern()), -site.trend.bytes_rate,
                           -site.trend.blocks_rate,
                           -largest_move(series.tracks[site.tracks[0]].changes), order.size());
    }
    std::ranges::sort(order);
    // In place, one cycle of the permutation at a time, as a copy would set the peak of memory.
    const auto source = [&](std::size_t i) -> std::size_t& {
        return std::get<std::size_t>(order[i]);
    };
    for (std::size_t start = 0; start < sites.size(); ++start) {
        std::size_t i = start;
        while (source(i) != start) {
            std::swap(sites[i], sites[source(i)]);
            i = std::exchange(source(i), i);
        }
        source(i) = i;
    }
    return sites;
}

std::size_t steps_needed(const Series& series, const std::vector<Finding>& sites) {
    const double end = series.positions.back();
    double decided_at = end + 1;
    for (const Finding& site : sites) {
        if (site.pattern() == Pattern::undecided) {
            decided_at = std::max(decided_at, site.trend.lead.decided_at);
        }
    }
    const auto gaps = static_cast<double>(series.positions.size() - 1);
    return 1 + static_cast<std::size_t>(std::ceil(gaps * decided_at / end));
}

}  // namespace

std::string_view verdict_name(Verdict verdict) {
    if (verdict == Verdict::growing) {
        return "growing";
    }
    return verdict == Verdict::steady ? "steady" : "undecided";
}

std::vector<std::uint32_t> all_tracks(const Group& group) {
    std::vector<std::uint32_t> tracks;
    for (const Finding* site : group) {
        tracks.insert(tracks.end(), site->tracks.begin(), site->tracks.end());
    }
    return tracks;
}

Findings find_growth(const Series& series) {
    if (series.positions.size() < min_steps) {
        return {.steps_needed = min_steps};
    }
    Findings found{.verdict = Verdict::steady};
    for (std::uint32_t track = 0; track < series.tracks.size(); ++track) {
        const SiteTrend trend = judge(series.tracks[track].changes, series);
        if (trend.lead.pattern != Pattern::level) {
            found.sites.push_back({.tracks = {track}, .trend = trend});
        }
    }
    join_related_sites(series, found.sites);
    explain_by_frees(series, found.sites);
    doubt_lucky_rises(series, found.sites);
    const auto ignored = std::stable_partition(
        found.sites.begin(), found.sites.end(),
        [&](const Finding& site) { return !series.tracks[site.tracks[0]].is_ignored; });
    found.ignored.assign(ignored, found.sites.end());
    found.sites.erase(ignored, found.sites.end());
    found.sites = ranked(series, std::move(found.sites));
    const Pattern worst = found.sites.empty() ? Pattern::level : found.sites[0].pattern();
    if (is_growing(worst)) {
        found.verdict = Verdict::growing;
    } else if (worst == Pattern::undecided) {
        found.verdict = Verdict::undecided;
        found.steps_needed = steps_needed(series, found.sites);
    }
    return found;
}

}  // namespace heapscope::growth
