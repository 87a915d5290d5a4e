#include "heapscope/analysis/growth/findings.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "heapscope/analysis/growth/thresholds.h"

namespace heapscope::growth {
namespace {

/// The steps of the method, with what they share.
class Judge {
public:
    explicit Judge(const Series& series) : series_(series), rise_of_(series.tracks.size(), none) {}

    Findings run() && {
        test_tracks();
        for (const TrackList& family : find_families(series_)) {
            test_family(family);
        }
        offset_rises(series_, found_.peers, rises_);
        for (const Rise& rise : rises_) {
            add(finding_of(rise));
        }
        for (std::uint32_t track = 0; track < series_.tracks.size(); ++track) {
            if (rise_of_[track] == none && series_.tracks[track].kind != Track::Kind::unrecorded) {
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

    void add_rise(Rise rise) {
        for (const std::uint32_t track : rise.tracks) {
            rise_of_[track] = static_cast<std::uint32_t>(rises_.size());
        }
        rises_.push_back(std::move(rise));
    }

    void test_tracks() {
        std::vector<Rise> rising;
        for (std::uint32_t track = 0; track < series_.tracks.size(); ++track) {
            if (series_.tracks[track].kind == Track::Kind::own) {
                const Trend trend = find_trend(series_, {&track, 1});
                found_.peers.add(trend);
                if (trend.evidence.test != Test::none) {
                    rising.push_back({{track}, trend});
                }
            }
        }
        for (Rise& rise : rising) {
            if (rise.verdict = found_.peers.verdict_on(rise.trend);
                rise.verdict != Verdict::steady) {
                add_rise(std::move(rise));
            }
        }
    }

    /// The tracks that do not grow by themselves may do so together. Those that do may be taking
    /// turns, so their rates are held to that of their sum.
    void test_family(const TrackList& family) {
        TrackList rest;
        TrackList accused;
        std::vector<Rise*> growing;
        for (const std::uint32_t track : family) {
            const bool grows =
                rise_of_[track] != none && rises_[rise_of_[track]].verdict == Verdict::growing;
            (grows ? accused : rest).push_back(track);
            if (grows) {
                growing.push_back(&rises_[rise_of_[track]]);
            }
        }
        const auto is_exact = [](const Rise* rise) { return rise->trend.exact_rate; };
        if (accused.size() > 1 && !std::ranges::all_of(growing, is_exact)) {
            share_rate(growing, find_trend(series_, accused));
        }
        if (rest.size() < 2) {
            return;
        }
        Rise sum{rest, find_trend(series_, rest)};
        sum.verdict = found_.peers.verdict_on(sum.trend);
        const auto has_rise = [&](std::uint32_t track) { return rise_of_[track] != none; };
        if (sum.verdict == Verdict::growing ||
            (sum.verdict == Verdict::undecided && std::ranges::none_of(rest, has_rise))) {
            for (const std::uint32_t track : rest) {
                if (has_rise(track)) {
                    rises_[rise_of_[track]] = {};
                }
            }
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
                                   trend.survivors->evidence.test == Test::ages;
        return {
            .tracks = rise.tracks,
            .pattern =
                rise.offset ? *rise.offset : pattern_of(series_, changes, trend, rise.verdict),
            .exact_rate = trend.exact_rate,
            .contested = rise.contested,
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
                          .changes = static_cast<std::uint32_t>(bytes.changes()),
                          .swing = bytes.range()};
        const Pattern pattern = pattern_of(series_, changes, trend, Verdict::steady);
        add({.tracks = {track},
             .pattern = pattern,
             .samples = samples,
             .gain = bytes.points.back().value - bytes.points[0].value});
        if (pattern == Pattern::noise || pattern == Pattern::sawtooth) {
            const double noise = bytes.deepest_drawdown(0, bytes.end);
            if (noise > noisiest_depth_ && !series_.tracks[track].is_ignored) {
                noisiest_depth_ = noise;
                noisiest_ = trend;
            }
        }
    }

    void add(Finding finding) {
        if (finding.pattern != Pattern::level) {
            const bool is_ignored = series_.tracks[finding.tracks[0]].is_ignored;
            (is_ignored ? found_.ignored : found_.sites).push_back(std::move(finding));
        }
    }

    /// Where the evidence of an undecided group would suffice, if it went on as it has.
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
        // to outweigh the falls. Without noise, three rises of a byte will do.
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
        for (const Rise* rise : rises) {
            total += rise->trend.*rate;
        }
        // Estimates that differ by a hundredth are the same.
        if (sum.*rate > 0 && sum.*rate < 0.99 * total) {
            for (Rise* rise : rises) {
                rise->trend.*rate *= sum.*rate / total;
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
