#include "heapscope/analysis/growth/offsets.h"

#include <algorithm>
#include <cmath>
#include <map>

namespace heapscope::growth {
namespace {

/// How many sites that fall in the right step by the right amount are tried as the source.
constexpr std::size_t max_tries = 16;

const Change* last_rise(const Changes& changes) {
    const auto found = std::find_if(changes.rbegin(), changes.rend(), is_rise);
    return found == changes.rend() ? nullptr : &*found;
}

/// Unlike a step, a snapshot over time may come between a free and the allocation that follows it.
bool may_be_one_block_off(const Series& series) {
    return series.grace > 0;
}

/// A transfer may split or join blocks; a replacement keeps their size, and so their number.
bool cancels(const Series& series, const Change& rise, const Change& fall, Pattern kind) {
    if (may_be_one_block_off(series) && fall.blocks < 0 &&
        std::abs(rise.blocks + fall.blocks) == 1 &&
        rise.bytes * fall.blocks == fall.bytes * rise.blocks) {
        return true;
    }
    const bool blocks_count = kind == Pattern::replacement || rise.bytes == 0;
    return rise.bytes == -fall.bytes && (!blocks_count || rise.blocks == -fall.blocks);
}

/// Whether `falls` take back the changes of `rising` step by step, and leave no growth over.
bool offsets(const Series& series, const Changes& rising, const Changes& falls, Pattern kind) {
    if (!recent_rises_match(series, rising, [&](const Change& rise) {
            const Change* fall = change_at(falls, rise.step);
            return fall != nullptr && cancels(series, rise, *fall, kind);
        })) {
        return false;
    }
    Changes rest = rising;
    rest.insert(rest.end(), falls.begin(), falls.end());
    if (kind == Pattern::transfer && last_rise(rising)->bytes != 0) {
        std::ranges::for_each(rest, [](Change& change) { change.blocks = 0; });
    }
    return !is_growing(judge(combined(std::move(rest)), series).lead.pattern);
}

/// Explains the sites of `rising` if their sum is offset by `falls`.
bool explain_together(const Series& series, const Group& rising, const Changes& falls,
                      Pattern kind) {
    if (rising.empty() || falls.empty()) {
        return false;
    }
    if (!offsets(series, sum_of_tracks(series, all_tracks(rising)), falls, kind)) {
        return false;
    }
    for (Finding* site : rising) {
        site->trend.lead.pattern = kind;
        site->contested = false;
    }
    return true;
}

/// Falls explain one rise only: all of `rising` together, else the first that fits by itself.
bool explain_some(const Series& series, const Group& rising, const Changes& falls, Pattern kind) {
    if (rising.size() > 1 && explain_together(series, rising, falls, kind)) {
        return true;
    }
    bool spent = false;
    for (Finding* site : rising) {
        if (!spent) {
            spent = explain_together(series, {site}, falls, kind);
        } else if (offsets(series, sum_of_tracks(series, site->tracks), falls, kind)) {
            site->contested = true;
        }
    }
    return spent;
}

FreesBySize older_frees_of(const Series& series) {
    FreesBySize frees_by_size;
    for (const OlderFrees& frees : series.older_frees) {
        frees_by_size[frees.size].push_back(
            {frees.step, -frees.size * frees.blocks, -frees.blocks});
    }
    return frees_by_size;
}

void explain_replacements(const Series& series, Group& rising, const FreesBySize& frees_by_size) {
    std::map<double, Group> rising_by_size;
    for (Finding* site : rising) {
        const Changes changes = sum_of_tracks(series, site->tracks);
        if (const Change* rise = last_rise(changes); rise != nullptr && rise->blocks > 0) {
            rising_by_size[rise->bytes / rise->blocks].push_back(site);
        }
    }
    Changes unspent;
    for (const auto& [size, frees] : frees_by_size) {
        if (!explain_some(series, rising_by_size[size], combined(frees), Pattern::replacement)) {
            unspent.insert(unspent.end(), frees.begin(), frees.end());
        }
    }
    drop_explained(rising);
    // Blocks of many sizes, each replaced by its like.
    explain_some(series, rising, combined(std::move(unspent)), Pattern::replacement);
    drop_explained(rising);
}

/// A step, and the amount by which a source must fall in it; 0 for any.
using Fall = std::pair<std::uint32_t, double>;

Fall fall_of(const Series& series, const Change& change) {
    return {change.step, may_be_one_block_off(series) ? 0 : std::abs(amount(change))};
}

struct Sources {
    std::vector<std::uint32_t> tracks;
    std::optional<std::uint32_t> last_spent;
};

/// Not that of the last rise: a source that has just run dry still explains the run.
Fall telling_fall(const Series& series, const Changes& rising) {
    const auto late = rising.begin() + static_cast<std::ptrdiff_t>(3 * rising.size() / 4);
    const auto rise = std::find_if(late, rising.end(), is_rise);
    return rise == rising.end() ? Fall{} : fall_of(series, *rise);
}

/// The sites that make each of the wanted falls, found in one pass over all changes.
std::map<Fall, Sources> find_sources(const Series& series, const std::vector<Finding>& sites,
                                     const std::vector<Fall>& wanted) {
    std::map<Fall, Sources> sources;
    std::vector<bool> wanted_steps(series.positions.size());
    for (const Fall& fall : wanted) {
        sources.try_emplace(fall);
        wanted_steps[fall.first] = true;
    }
    for (const Finding& site : sites) {
        for (const Change& change : series.tracks[site.tracks[0]].changes) {
            if (amount(change) >= 0 || !wanted_steps[change.step] || site.tracks.size() > 1) {
                continue;
            }
            if (const auto found = sources.find(fall_of(series, change)); found != sources.end()) {
                found->second.tracks.push_back(site.tracks[0]);
            }
        }
    }
    return sources;
}

void explain_by_one_of(const Series& series, Finding& site, Sources& sources,
                       std::vector<bool>& spent) {
    std::vector<std::uint32_t>& tracks = sources.tracks;
    for (std::size_t i = tracks.size(), tries = 0; i-- > 0 && tries < max_tries; ++tries) {
        const std::uint32_t track = tracks[i];
        if (!spent[track] &&
            explain_together(series, {&site}, series.tracks[track].changes, Pattern::transfer)) {
            site.source = sources.last_spent = track;
            spent[track] = true;
            tracks.erase(tracks.begin() + static_cast<std::ptrdiff_t>(i));
            return;
        }
    }
    if (sources.last_spent &&
        offsets(series, sum_of_tracks(series, site.tracks),
                series.tracks[*sources.last_spent].changes, Pattern::transfer)) {
        site.contested = true;
    }
}

/// Finds for each rising site another that falls with it. Gives the tracks that were so spent.
std::vector<bool> explain_by_single_sites(const Series& series, Group& rising,
                                          const std::vector<Finding>& sites) {
    std::vector<Fall> wanted;
    wanted.reserve(rising.size());
    for (const Finding* site : rising) {
        wanted.push_back(telling_fall(series, sum_of_tracks(series, site->tracks)));
    }
    std::map<Fall, Sources> sources = find_sources(series, sites, wanted);
    std::vector<bool> spent(series.tracks.size());
    for (std::size_t i = 0; i < rising.size(); ++i) {
        explain_by_one_of(series, *rising[i], sources[wanted[i]], spent);
    }
    drop_explained(rising);
    return spent;
}

/// Whether a site does nothing but fall in the second half.
bool drains(const Series& series, const Changes& changes) {
    const Change* rise = last_rise(changes);
    return amount(changes.back()) < 0 &&
           (rise == nullptr || 2 * series.positions[rise->step] < series.positions.back());
}

/// One site may take over from many, or many from one.
void explain_by_draining_sites(const Series& series, Group& rising,
                               const std::vector<Finding>& sites, std::vector<bool>& spent) {
    std::vector<std::uint32_t> draining;
    for (const Finding& site : sites) {
        if (site.tracks.size() == 1 && !spent[site.tracks[0]] &&
            drains(series, series.tracks[site.tracks[0]].changes)) {
            draining.push_back(site.tracks[0]);
        }
    }
    if (explain_some(series, rising, sum_of_tracks(series, draining), Pattern::transfer)) {
        for (const std::uint32_t track : draining) {
            spent[track] = true;
        }
        drop_explained(rising);
    }
}

}  // namespace

void explain_by_frees(const Series& series, std::vector<Finding>& sites) {
    Group rising;
    for (Finding& site : sites) {
        if (site.pattern() <= Pattern::undecided) {
            rising.push_back(&site);
        }
    }
    // Of two sites that fit the same falls, the one that has risen for longer fits better.
    std::ranges::stable_sort(rising, {},
                             [](const Finding* site) { return site->trend.lead.since; });
    if (rising.empty()) {
        return;
    }
    const FreesBySize older_frees = older_frees_of(series);
    if (!older_frees.empty()) {
        explain_replacements(series, rising, older_frees);
    }
    if (!rising.empty()) {
        std::vector<bool> spent = explain_by_single_sites(series, rising, sites);
        explain_by_block_size(series, rising, sites, spent, older_frees);
        explain_by_draining_sites(series, rising, sites, spent);
        explain_by_line_or_process(series, rising, spent);
    }
}

}  // namespace heapscope::growth
