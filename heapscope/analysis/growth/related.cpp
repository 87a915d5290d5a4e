#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>
#include <unordered_map>

#include "heapscope/analysis/growth/findings.h"

namespace heapscope::growth {
namespace {

bool grows_by(const Finding& site, Evidence least) {
    return is_growing(site.pattern()) && site.trend.lead.evidence >= least;
}

Finding sum_of(const Series& series, const Group& group) {
    Finding sum{.tracks = all_tracks(group)};
    sum.trend = judge(sum_of_tracks(series, sum.tracks), series);
    return sum;
}

/// Replaces the group by its sum, led by the track that gained most in the second half.
void join(const Series& series, const Group& group, Finding sum) {
    const auto recent_gain = [&](std::uint32_t track) {
        std::pair<double, double> gain;
        for (const Change& change : series.tracks[track].changes) {
            if (2 * series.positions[change.step] > series.positions.back()) {
                gain = {gain.first + change.bytes, gain.second + change.blocks};
            }
        }
        return gain;
    };
    std::iter_swap(sum.tracks.begin(), std::ranges::max_element(sum.tracks, {}, recent_gain));
    for (Finding* site : group) {
        site->tracks.clear();
    }
    *group[0] = std::move(sum);
}

void judge_line(const Series& series, const Group& stacks) {
    Finding sum = sum_of(series, stacks);
    const bool any_clear = std::ranges::any_of(
        stacks, [](const Finding* site) { return grows_by(*site, Evidence::strong); });
    if (grows_by(sum, any_clear ? Evidence::exact : Evidence::strong)) {
        join(series, stacks, std::move(sum));
        return;
    }
    // In a bounded store that many callers fill, some of them always happen to gain for a while.
    const auto fluctuating =
        std::ranges::count_if(stacks, [](const Finding* site) { return site->trend.fluctuates; });
    if (is_growing(sum.pattern()) || fluctuating < 3) {
        return;
    }
    for (Finding* site : stacks) {
        if (site->pattern() <= Pattern::undecided && site->trend.lead.evidence == Evidence::weak) {
            site->trend = {.lead = {.pattern = Pattern::noise}};
        }
    }
}

void join_lines(const Series& series, std::vector<Finding>& sites) {
    std::unordered_map<std::uint32_t, Group> lines;
    for (Finding& site : sites) {
        if (!grows_by(site, Evidence::exact)) {
            lines[series.tracks[site.tracks[0]].line].push_back(&site);
        }
    }
    for (const auto& [line, stacks] : lines) {
        if (stacks.size() > 1) {
            judge_line(series, stacks);
        }
    }
}

/// Whether a site holds one block at most, and a larger one each time.
bool holds_ever_more(const Changes& changes) {
    Change held;
    double most = 0;
    for (const Change& change : changes) {
        held = {change.step, held.bytes + change.bytes, held.blocks + change.blocks};
        if (held.blocks > 1 || (held.bytes != 0 && held.bytes <= most)) {
            return false;
        }
        most = std::max(most, held.bytes);
    }
    return true;
}

/// The start or the end of a site's hold on some bytes.
struct Hold {
    std::uint32_t step = 0;
    double bytes = 0;
    bool ends = false;
    Finding* site = nullptr;

    auto key() const { return std::tuple(step, bytes, ends); }
};

/// The pairs of sites of which one lets go of a block just as the other takes the next larger one.
std::vector<std::pair<Finding*, Finding*>> handovers(const Series& series,
                                                     std::vector<Finding>& sites) {
    constexpr double largest_factor = 2.5;
    std::vector<Hold> holds;
    for (Finding& site : sites) {
        if (site.tracks.size() != 1 || !holds_ever_more(series.tracks[site.tracks[0]].changes)) {
            continue;
        }
        double bytes = 0;
        for (const Change& change : series.tracks[site.tracks[0]].changes) {
            if (bytes == 0 || change.bytes < 0) {
                holds.push_back({change.step, std::abs(change.bytes), bytes != 0, &site});
            }
            bytes += change.bytes;
        }
    }
    std::ranges::sort(holds, {}, &Hold::key);
    std::vector<std::pair<Finding*, Finding*>> pairs;
    for (std::size_t i = 1; i < holds.size(); ++i) {
        const Hold& giver = holds[i - 1];
        const Hold& heir = holds[i];
        if (giver.ends && !heir.ends && giver.step == heir.step &&
            heir.bytes <= largest_factor * giver.bytes) {
            pairs.emplace_back(giver.site, heir.site);
        }
    }
    return pairs;
}

/// Joins the sites that pass a growing buffer round: `realloc` moves a block to its own stack.
void join_buffer_holders(const Series& series, std::vector<Finding>& sites) {
    std::map<Finding*, Group> neighbours;
    for (const auto& [giver, heir] : handovers(series, sites)) {
        neighbours[giver].push_back(heir);
        neighbours[heir].push_back(giver);
    }
    while (!neighbours.empty()) {
        Group holders;
        Group reached{neighbours.begin()->first};
        for (std::size_t i = 0; i < reached.size(); ++i) {
            if (const auto node = neighbours.extract(reached[i])) {
                holders.push_back(node.key());
                reached.insert(reached.end(), node.mapped().begin(), node.mapped().end());
            }
        }
        // A single handover may be chance, and leaves the heir to grow by itself.
        const std::size_t count = reached.size() / 2;
        if (Finding sum = sum_of(series, holders); count > 1 && grows_by(sum, Evidence::strong)) {
            join(series, holders, std::move(sum));
        }
    }
}

}  // namespace

void join_related_sites(const Series& series, std::vector<Finding>& sites) {
    join_lines(series, sites);
    join_buffer_holders(series, sites);
    std::erase_if(sites, [](const Finding& site) { return site.tracks.empty(); });
}

}  // namespace heapscope::growth
