#include "heapscope/analysis/growth/findings.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "heapscope/analysis/growth/families.h"
#include "heapscope/analysis/growth/offsets.h"
#include "heapscope/analysis/growth/thresholds.h"

namespace heapscope::growth {
namespace {

/// Runs the stages of the method on one series, and holds the state that they share.
class Judge {
public:
    explicit Judge(const Series& series) : series_(series), rise_of_(series.tracks.size(), none) {}

    Findings run() && {
        test_tracks();
        for (const TrackList& family : find_families(series_)) {
            test_family(family);
            join_alternating_rises(family);
        }
        offset_rises(series_, found_.peers, rises_);
        for (const Rise& rise : rises_) {
            add(finding_of(rise));
            note_noise(rise.pool_noise, rise.trend);
        }
        for (std::uint32_t track = 0; track < series_.tracks.size(); ++track) {
            if (rise_of_[track] == none && series_.tracks[track].has_site()) {
                add_steady(track);
            }
        }
        std::ranges::stable_sort(
            found_.sites, {}, [](const Finding& site) { return order_of(site, site.blocks_rate); });
        conclude();
        return std::move(found_);
    }

private:
    static constexpr std::uint32_t none = ~0U;

    /// Adds a rise, and removes any earlier rise that shares a track with it.
    void add_rise(Rise rise) {
        for (const std::uint32_t track : rise.tracks) {
            if (rise_of_[track] != none) {
                for (const std::uint32_t freed :
                     std::exchange(rises_[rise_of_[track]], {}).tracks) {
                    rise_of_[freed] = none;
                }
            }
            rise_of_[track] = static_cast<std::uint32_t>(rises_.size());
        }
        rises_.push_back(std::move(rise));
    }

    void test_tracks() {
        std::vector<Rise> rising;
        for (std::uint32_t track = 0; track < series_.tracks.size(); ++track) {
            if (series_.tracks[track].kind == Track::Kind::own) {
                const Trend trend = find_trend(series_, {&track, 1});
                if (shows_a_rise(trend.evidence)) {
                    rising.push_back({{track}, trend});
                } else {
                    found_.peers.add_noise(trend);
                }
            }
        }
        for (Rise& rise : rising) {
            if (rise.verdict = found_.peers.verdict_on(rise.trend);
                rise.verdict != Verdict::steady) {
                add_rise(std::move(rise));
            }
        }
        for (const Rise& rise : rising) {
            if (rise.verdict == Verdict::steady) {
                found_.peers.add_noise(rise.trend);
            }
        }
    }

    /// Handles stacks that grow in turn, as when a line's caller changes. Their sum has the true
    /// rate, and its evidence also counts for a stack that has only just begun to rise.
    void join_alternating_rises(const TrackList& family) {
        std::vector<Rise*> rising;
        TrackList tracks;
        double known_rate = 0;
        for (const std::uint32_t track : family) {
            Rise* rise = rise_of_[track] != none ? &rises_[rise_of_[track]] : nullptr;
            if (rise != nullptr && rise->tracks[0] == track && !rise->trend.may_be_free_list) {
                rising.push_back(rise);
                tracks.insert(tracks.end(), rise->tracks.begin(), rise->tracks.end());
                known_rate += rise->verdict == Verdict::growing ? rise->trend.bytes_rate : 0;
            }
        }
        const auto is_exact = [](const Rise* rise) { return rise->trend.exact_rate; };
        if (rising.size() < 2 || known_rate == 0 || std::ranges::all_of(rising, is_exact)) {
            return;
        }
        const Trend sum = find_trend(series_, tracks);
        if (found_.peers.verdict_on(sum) == Verdict::growing && sum.bytes_rate > known_rate) {
            for (Rise* rise : rising) {
                rise->verdict = Verdict::growing;
                rise->trend.evidence.surprise =
                    std::max(rise->trend.evidence.surprise, sum.evidence.surprise);
                rise->trend.evidence.is_provisional = false;
            }
        }
        std::erase_if(rising, [](const Rise* rise) { return rise->verdict != Verdict::growing; });
        share_rate(rising, sum);
    }

    /// The tracks that do not grow by themselves may do so together.
    void test_family(const TrackList& family) {
        TrackList rest;
        std::ranges::copy_if(family, std::back_inserter(rest), [&](std::uint32_t track) {
            return rise_of_[track] == none || rises_[rise_of_[track]].verdict != Verdict::growing;
        });
        if (rest.size() < 2) {
            return;
        }
        Rise sum{rest, find_trend(series_, rest)};
        sum.verdict = found_.peers.verdict_on(sum.trend);
        const auto has_rise = [&](std::uint32_t track) { return rise_of_[track] != none; };
        if (sum.verdict == Verdict::growing ||
            (sum.verdict == Verdict::undecided && std::ranges::none_of(rest, has_rise))) {
            const auto gain = [&](std::uint32_t track) {
                return gain_after(series_, series_.tracks[track].changes, sum.trend.quantity, 0);
            };
            std::iter_swap(sum.tracks.begin(), std::ranges::max_element(sum.tracks, {}, gain));
            add_rise(std::move(sum));
        }
    }

    Finding finding_of(const Rise& rise) const {
        if (rise.tracks.empty()) {
            return {};
        }
        const Changes changes = sum_of_tracks(series_, rise.tracks);
        const Trend& trend = rise.trend;
        const bool has_survivors = rise.verdict != Verdict::steady && trend.survivors &&
                                   is_convincing(trend.survivors->evidence);
        return {
            .tracks = rise.tracks,
            .pattern =
                rise.offset ? *rise.offset : pattern_of(series_, changes, trend, rise.verdict),
            .exact_rate = trend.exact_rate,
            .contested = rise.contested,
            .may_be_free_list = trend.may_be_free_list,
            .samples = trend.samples,
            .source = rise.source,
            .bytes_rate = trend.bytes_rate,
            .blocks_rate = trend.blocks_rate,
            .since = trend.evidence.since,
            .gain = gain_after(series_, changes, &Change::bytes, 0),
            .survivors = has_survivors ? std::make_shared<Survivors>(*trend.survivors) : nullptr};
    }

    void add_steady(std::uint32_t track) {
        const Changes& changes = series_.tracks[track].changes;
        const bool shows_end =
            !changes.empty() && changes.back().step == series_.whole_steps() &&
            (changes.back().bytes > 0 || series_.open_end == OpenEnd::later_steps);
        const auto samples =
            static_cast<std::uint32_t>(series_.whole_steps() + (shows_end ? 1 : 0));
        const Curve bytes = Curve::of(changes, &Change::bytes, series_, samples);
        const Trend trend{.samples = samples,
                          .busy_steps = std::max(series_.tracks[track].busy_steps,
                                                 static_cast<std::uint32_t>(bytes.changes())),
                          .swing = bytes.range()};
        const Pattern pattern = pattern_of(series_, changes, trend, Verdict::steady);
        add({.tracks = {track},
             .pattern = pattern,
             .samples = samples,
             .gain = bytes.points.back().value - bytes.points[0].value});
        if ((pattern == Pattern::noise || pattern == Pattern::sawtooth) &&
            !series_.tracks[track].is_ignored) {
            note_noise(bytes.deepest_drawdown(0, bytes.end), trend);
        }
    }

    void note_noise(double depth, const Trend& trend) {
        if (depth > noisiest_depth_) {
            noisiest_depth_ = depth;
            noisiest_ = trend;
        }
    }

    void add(Finding finding) {
        if (finding.pattern != Pattern::level) {
            const bool is_ignored = series_.tracks[finding.tracks[0]].is_ignored;
            (is_ignored ? found_.ignored : found_.sites).push_back(std::move(finding));
        }
    }

    /// Returns the position at which an undecided group would be decided, if it went on as before.
    double decided_at(const Rise& rise) const {
        const Evidence& evidence = rise.trend.evidence;
        const double end = series_.positions[rise.trend.samples - 1];
        if (evidence.due > 0) {
            return evidence.due;
        }
        const double shortfall = found_.peers.surprise_needed(rise.trend) / evidence.surprise;
        return evidence.since + (end - evidence.since) * (evidence.is_provisional ? 2 : shortfall);
    }

    void conclude() {
        const double end = series_.positions[series_.whole_steps() - 1];
        double decided = 0;
        found_.verdict = Verdict::steady;
        for (const Rise& rise : rises_) {
            if (rise.verdict != Verdict::steady && !series_.tracks[rise.tracks[0]].is_ignored) {
                found_.verdict = std::min(found_.verdict, rise.verdict);
                decided = std::max(decided, decided_at(rise));
            }
        }
        if (found_.verdict == Verdict::undecided) {
            const auto gaps = static_cast<double>(series_.whole_steps() - 1);
            found_.steps_needed =
                1 + static_cast<std::size_t>(std::max(gaps + 1, std::ceil(gaps * decided / end)));
        }
        // The slope test needs a rise of one drawdown for each bit of surprise, and as much again
        // to outweigh the falls. Without noise, three rises of one byte are enough.
        const double units = 2 * found_.peers.surprise_needed(noisiest_) / std::numbers::ln2;
        found_.detectable_rate = std::max(threshold::rises, units * noisiest_depth_) / end;
    }

    const Series& series_;
    Findings found_;
    std::vector<Rise> rises_;
    std::vector<std::uint32_t> rise_of_;  ///< by track
    Trend noisiest_;
    double noisiest_depth_ = 0;
};

}  // namespace

void share_rate(std::span<Rise* const> rises, const Trend& sum) {
    for (const auto rate : {&Trend::bytes_rate, &Trend::blocks_rate}) {
        double total = 0;
        double exact = 0;
        for (const Rise* rise : rises) {
            total += rise->trend.*rate;
            exact += rise->trend.exact_rate ? rise->trend.*rate : 0;
        }
        const double spared = exact < sum.*rate ? exact : 0;
        // A difference of under 1% is within the error of the estimates.
        if (sum.*rate <= 0 || sum.*rate >= 0.99 * total) {
            continue;
        }
        for (Rise* rise : rises) {
            if (spared == 0 || !rise->trend.exact_rate) {
                rise->trend.*rate *= (sum.*rate - spared) / (total - spared);
                rise->trend.exact_rate = sum.exact_rate && rises.size() == 1;
            }
        }
    }
}

Findings find_growth(const Series& series) {
    if (series.whole_steps() < threshold::samples) {
        return {.steps_needed = threshold::samples};
    }
    return Judge(series).run();
}

}  // namespace heapscope::growth
