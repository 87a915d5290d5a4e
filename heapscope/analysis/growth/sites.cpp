#include "heapscope/analysis/growth/sites.h"

#include <algorithm>
#include <cmath>

#include "heapscope/analysis/code/callers.h"
#include "heapscope/analysis/numbering.h"

namespace heapscope::growth {
namespace {

using analysis::CodeModel;
using analysis::Role;

constexpr std::size_t trend_points = 24;

std::vector<double> trend_of(const Changes& changes, double Change::*quantity,
                             std::span<const double> positions) {
    const std::size_t count = std::min(trend_points, positions.size());
    std::vector<double> values;
    values.reserve(count);
    auto next = changes.begin();
    double value = 0;
    for (std::size_t i = 0; i < count; ++i) {
        const double at =
            positions.back() * static_cast<double>(i) / static_cast<double>(count - 1);
        for (; next != changes.end() && positions[next->step] <= std::round(at); ++next) {
            value += (*next).*quantity;
        }
        values.push_back(value);
    }
    return values;
}

Route route_of(const analysis::CallStack& stack) {
    Route route{via_of(stack)};
    for (const std::size_t level : shown_callers(stack, stack.cause, SIZE_MAX).levels) {
        route.push_back(short_name_of(stack.places[level]));
    }
    return route;
}

/// Identifies a track's cause: the number of its line and, in a function without line numbers, the
/// route to it.
using CauseKey = std::pair<std::uint32_t, Route>;

class CauseKeys {
public:
    CauseKeys(const CodeModel& code, const SiteTracks& tracks)
        : code_(code), tracks_(tracks), by_place_(code.places().size()) {}

    CauseKey of_track(std::uint32_t track, bool with_route) {
        const analysis::StackId id = code_.stack_id(tracks_.sites[track]);
        const analysis::PlaceId place = code_.stack(id).cause_place();
        std::optional<std::uint32_t>& line = by_place_[profile::index_of(place)];
        if (!line) {
            line = numbers_(line_key(code_.place(place)));
        }
        return {*line, with_route && code_.place(place).line == 0 ? route_of(code_.call_stack(id))
                                                                  : Route{}};
    }

private:
    const CodeModel& code_;
    const SiteTracks& tracks_;
    analysis::Numbering<std::string> numbers_;
    std::vector<std::optional<std::uint32_t>> by_place_;
};

/// What a track has gained since the finding's rise began.
double gain_of(const Finding& finding, std::uint32_t track, const Series& series) {
    double gain = 0;
    for (const Change& change : series.tracks[track].changes) {
        if (change.step > 0 && series.positions[change.step] >= finding.since) {
            gain += finding.bytes_rate > 0 ? change.bytes : change.blocks;
        }
    }
    return gain;
}

/// Tracks that grow only as a sum may have several causes, as the callers of one wrapper do. Those
/// share the rate in proportion to what they gained.
std::map<CauseKey, Finding> split_by_cause(const Finding& finding, const Series& series,
                                           CauseKeys& keys) {
    const bool grows = is_growing(finding.pattern);
    std::map<CauseKey, std::pair<double, std::vector<std::uint32_t>>> gains;
    for (const std::uint32_t track : finding.tracks) {
        auto& [gain, tracks] = gains[keys.of_track(track, grows)];
        gain += finding.tracks.size() > 1 ? gain_of(finding, track, series) : 0;
        tracks.push_back(track);
    }
    double total = 0;
    for (const auto& [key, share] : gains) {
        total += std::max(share.first, 0.0);
    }
    if (gains.size() == 1 || total == 0) {
        return {{keys.of_track(finding.tracks.front(), grows), finding}};
    }
    std::map<CauseKey, Finding> parts;
    for (auto& [key, share] : gains) {
        if (share.first > 0) {
            Finding& part = parts[key] = finding;
            part.tracks = std::move(share.second);
            part.bytes_rate *= share.first / total;
            part.blocks_rate *= share.first / total;
            part.gain *= share.first / total;
            part.exact_rate &= share.first == total;
        }
    }
    return parts;
}

/// Adds a finding to its cause's sum. The worst one comes first, and gives the pattern and the
/// stack.
void add_to(Finding& sum, const Finding& part) {
    sum.tracks.insert(sum.tracks.end(), part.tracks.begin(), part.tracks.end());
    sum.bytes_rate += part.bytes_rate;
    sum.blocks_rate += part.blocks_rate;
    sum.exact_rate &= part.exact_rate;
    sum.since = std::min(sum.since, part.since);
    sum.gain += part.gain;
    sum.samples = std::max(sum.samples, part.samples);
    sum.source = sum.source == part.source ? sum.source : std::nullopt;
}

struct CauseFinding : Finding {
    std::map<Route, double> routes;
};

std::vector<CauseFinding> findings_by_cause(const std::vector<Finding>& findings,
                                            const Series& series, CauseKeys keys) {
    std::vector<CauseFinding> sums;
    std::map<std::pair<std::uint32_t, Pattern>, std::size_t> positions;
    for (const Finding& finding : findings) {
        const Pattern group = listing_group(finding.pattern);
        for (auto& [key, part] : split_by_cause(finding, series, keys)) {
            const auto& [line, route] = key;
            const double rate = part.bytes_rate;
            // A line that grows is not also listed among the steady ones.
            if (group == Pattern::warm_up && positions.contains({line, Pattern::linear})) {
                continue;
            }
            const auto [position, is_new] = positions.try_emplace({line, group}, sums.size());
            if (is_new) {
                sums.push_back({std::move(part)});
            } else {
                add_to(sums[position->second], part);
            }
            if (!route.empty()) {
                sums[position->second].routes[route] += rate;
            }
        }
    }
    std::ranges::stable_sort(sums, {},
                             [](const Finding& sum) { return order_of(sum, sum.blocks_rate); });
    return sums;
}

/// A whole stack ends in `main`, or in a runtime's start of a thread or of a library.
bool stops_inside_library(const analysis::CallStack& stack) {
    const analysis::Place& outermost = stack.places.back();
    return stack.cause_place().role != Role::own && outermost.role != Role::runtime &&
           outermost.role != Role::unknown && outermost.function != "main";
}

}  // namespace

Site site_of(const Finding& finding, const CodeModel& code, const SiteTracks& tracks,
             const Span& span) {
    const std::span<const double> positions = std::span(span.positions).first(finding.samples);
    const Changes changes = sum_of_tracks(tracks.series, finding.tracks);
    const profile::SiteId id = tracks.sites[finding.tracks[0]];
    Site site{.stack = code.call_stack_of(id),
              .stacks = finding.tracks.size(),
              .pattern = finding.pattern,
              .bytes_rate = finding.bytes_rate,
              .exact_rate = finding.exact_rate,
              .since = span.time_at(finding.since),
              .gain = finding.gain,
              .trend = trend_of(changes, &Change::bytes, positions),
              .contested = finding.contested,
              .may_be_free_list = finding.may_be_free_list,
              .inherited = code.profile().site(id).inherited,
              .kind = code.profile().site(id).kind};
    site.last_bytes = site.trend.back();
    if (code.profile().has.block_counts) {
        std::vector<double> blocks = trend_of(changes, &Change::blocks, positions);
        site.blocks_rate = finding.blocks_rate;
        site.last_blocks = blocks.back();
        site.trend_in_blocks = site.bytes_rate == 0 && finding.blocks_rate > 0;
        if (site.trend_in_blocks) {
            site.trend = std::move(blocks);
        }
    }
    if (const Survivors* old = finding.survivors.get()) {
        site.ages = {old->blocks, old->is_exact, old->born_by, old->usual_life};
    }
    if (finding.source) {
        site.source = code.call_stack_of(tracks.sites[*finding.source]);
    }
    return site;
}

bool makes_several_calls(const Cause& cause) {
    return !cause.routes.empty() &&
           cause.routes.begin()->first.front() != cause.routes.rbegin()->first.front();
}

Causes causes_of(const std::vector<Finding>& findings, const CodeModel& code,
                 const SiteTracks& tracks, const Span& span, std::size_t most_others) {
    const bool has_own_code =
        std::ranges::count(code.places(), Role::own, &analysis::Place::role) > 0;
    Causes causes;
    for (CauseFinding& sum : findings_by_cause(findings, tracks.series, {code, tracks})) {
        if (!is_growing(sum.pattern) && ++causes.others > most_others) {
            continue;
        }
        Cause cause{site_of(sum, code, tracks, span)};
        for (const std::uint32_t track : sum.tracks) {
            cause.fingerprints.insert(code.stack_of(tracks.sites[track]).fingerprint);
        }
        cause.stacks = cause.fingerprints.size();
        cause.routes = std::move(sum.routes);
        cause.largest_rate = cause.bytes_rate;
        cause.managed_heap = analysis::managed_heap_of(
            code, tracks.sites[sum.tracks[0]], cause.last_bytes, cause.last_blocks.value_or(0));
        cause.may_be_cut =
            has_own_code && code.profile().has.all_stacks && stops_inside_library(cause.stack);
        causes.listed.push_back(std::move(cause));
    }
    return causes;
}

bool is_worse(const Site& site, const Site& other) {
    return order_of(site, site.blocks_rate.value_or(0)) <
           order_of(other, other.blocks_rate.value_or(0));
}

void add_to(Cause& sum, Cause part) {
    if (part.largest_rate > sum.largest_rate) {
        std::swap(sum, part);
        std::swap(sum.is_in_process, part.is_in_process);
    }
    const auto both = [](std::optional<double> a, std::optional<double> b) {
        return a && b ? std::optional(*a + *b) : std::nullopt;
    };
    sum.bytes_rate += part.bytes_rate;
    sum.blocks_rate = both(sum.blocks_rate, part.blocks_rate);
    sum.exact_rate &= part.exact_rate;
    sum.since = std::min(sum.since, part.since);
    sum.gain += part.gain;
    sum.leads_managed_heap |= part.leads_managed_heap;
    sum.last_bytes += part.last_bytes;
    sum.last_blocks = both(sum.last_blocks, part.last_blocks);
    if (sum.trend_in_blocks == part.trend_in_blocks) {
        std::ranges::transform(sum.trend, resampled(part.trend, sum.trend.size()),
                               sum.trend.begin(), std::plus());
    }
    for (const auto& [route, rate] : part.routes) {
        sum.routes[route] += rate;
    }
    sum.held_by.add(std::move(part.held_by));
    sum.fingerprints.merge(part.fingerprints);
    sum.stacks = sum.fingerprints.size();
}

std::vector<double> resampled(const std::vector<double>& values, std::size_t count) {
    std::vector<double> kept(count);
    for (std::size_t i = 0; i < count; ++i) {
        kept[i] = values[i * (values.size() - 1) / (count - 1)];
    }
    return kept;
}

}  // namespace heapscope::growth
