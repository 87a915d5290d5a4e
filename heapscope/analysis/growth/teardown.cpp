#include "heapscope/analysis/growth/teardown.h"

#include <algorithm>
#include <map>

namespace heapscope::growth {
namespace {

/// How much of its gain since the first step a site gives back.
enum class Release : std::uint8_t { little, most, all };

/// For a site that gives back a quarter or more in `step`, up to its lowest from there on.
Release release_from(const Changes& changes, std::size_t step) {
    const auto first = std::ranges::lower_bound(changes, step, {}, &Change::step);
    if (first == changes.end() || first->step != step) {
        return Release::little;
    }
    const auto release_of = [&](double Change::*quantity) {
        double gain = 0;
        for (const Change& change : std::span(changes.begin(), first)) {
            gain += change.step > 0 ? change.*quantity : 0;
        }
        double left = gain;
        double lowest = gain;
        for (const Change& change : std::span(first, changes.end())) {
            lowest = std::min(lowest, left += change.*quantity);
        }
        if (gain <= 0 || -4 * (*first).*quantity < gain || 2 * lowest > gain) {
            return Release::little;
        }
        return lowest <= 0 && first->blocks < 0 ? Release::all : Release::most;
    };
    return std::max(release_of(&Change::bytes), release_of(&Change::blocks));
}

template <typename Events>
void erase_from(Events& events, std::size_t step) {
    std::erase_if(events, [=](const auto& event) { return event.step >= step; });
}

/// A quick look, which spares most runs a second analysis.
bool may_have_grown(const Series& series, const std::vector<Release>& releases, std::size_t step) {
    const auto rises = [&](Changes changes) {
        erase_from(changes, step);
        return judge(changes, std::span(series.positions).first(step)).lead.pattern <=
               Pattern::undecided;
    };
    std::map<std::uint32_t, std::vector<std::uint32_t>> by_line;
    for (std::uint32_t track = 0; track < series.tracks.size(); ++track) {
        if (releases[track] != Release::little) {
            if (rises(series.tracks[track].changes)) {
                return true;
            }
            by_line[series.tracks[track].line].push_back(track);
        }
    }
    return std::ranges::any_of(by_line, [&](const auto& line) {
        return line.second.size() > 1 && rises(sum_of_tracks(series, line.second));
    });
}

Series first_steps(Series series, std::size_t count) {
    series.positions.resize(count);
    erase_from(series.older_frees, count);
    for (Track& track : series.tracks) {
        erase_from(track.changes, count);
    }
    return series;
}

/// Noise often gives back most of a lucky rise, so a site that is in doubt must give back all.
bool is_torn_down(const Finding& site, const std::vector<Release>& releases) {
    const Release least = is_growing(site.pattern()) ? Release::most : Release::all;
    return site.pattern() <= Pattern::undecided &&
           std::ranges::any_of(site.tracks, [&](auto track) { return releases[track] >= least; });
}

}  // namespace

Findings find_growth_before_teardown(Series& series, std::size_t most) {
    const std::size_t steps = series.positions.size();
    std::optional<std::pair<Series, Findings>> best;
    for (std::size_t dropped = 1; dropped <= most && dropped + min_steps <= steps; ++dropped) {
        std::vector<Release> releases;
        for (const Track& track : series.tracks) {
            releases.push_back(release_from(track.changes, steps - dropped));
        }
        if (!may_have_grown(series, releases, steps - dropped)) {
            continue;
        }
        Series earlier = first_steps(series, steps - dropped);
        Findings found = find_growth(earlier);
        const auto torn_down = std::ranges::find_if(
            found.sites, [&](const Finding& site) { return is_torn_down(site, releases); });
        if (torn_down == found.sites.end()) {
            continue;
        }
        // As few steps go as will do, unless that leaves a doubt.
        const bool grew = is_growing(torn_down->pattern());
        if (grew || dropped == 1) {
            best.emplace(std::move(earlier), std::move(found));
        }
        if (grew) {
            break;
        }
    }
    if (!best || best->second.verdict != Verdict::growing) {
        if (Findings whole = find_growth(series); !best || whole.verdict == Verdict::growing) {
            return whole;
        }
    }
    series = std::move(best->first);
    return std::move(best->second);
}

}  // namespace heapscope::growth
