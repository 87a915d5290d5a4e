#include "heapscope/analysis/growth/pool.h"

#include <cmath>
#include <map>
#include <set>

namespace heapscope::growth {
namespace {

double rate_of(const Rise& rise, Quantity quantity) {
    return quantity == &Change::bytes ? rise.trend.bytes_rate : rise.trend.blocks_rate;
}

}  // namespace

TrackList tracks_of(const Rises& rises, TrackList tracks) {
    for (const Rise* rise : rises) {
        tracks.insert(tracks.end(), rise->tracks.begin(), rise->tracks.end());
    }
    return tracks;
}

Pool::Pool(const Series& series, const Peers& peers, Rises suspects, TrackList others,
           Likeness likeness)
    : series_(series),
      peers_(peers),
      end_(series.positions[series.whole_steps() - 1]),
      suspects_(std::move(suspects)),
      others_(std::move(others)),
      likeness_(likeness),
      is_one_line_(likeness == Likeness::line),
      is_widest_(likeness == Likeness::range_of_sizes || likeness == Likeness::size_class) {
    // Prefer to judge by blocks if any suspect gains them, since their count has no noise from
    // sizes.
    const auto by_blocks = [](const Rise* rise) { return rise->trend.quantity == &Change::blocks; };
    quantity_ = std::ranges::any_of(suspects_, by_blocks) ? &Change::blocks : &Change::bytes;
    // If a line still allocates, its frees cannot offset the rise of another line.
    std::set<std::optional<std::uint32_t>> busy_lines;
    for (const std::uint32_t track : tracks_of(suspects_)) {
        busy_lines.insert(series.tracks[track].cause);
    }
    for (const std::uint32_t track : others_) {
        if (!only_frees(series, series.tracks[track])) {
            busy_lines.insert(series.tracks[track].cause);
            others_allocate_ = true;
        }
    }
    for (const std::uint32_t track : others_) {
        const std::optional<std::uint32_t> line = series.tracks[track].cause;
        const double freed = -gain_after(series, series.tracks[track].changes, quantity_, end_ / 2);
        const bool is_spare = only_frees(series, series.tracks[track]) &&
                              (is_one_line_ || !line || !busy_lines.contains(line));
        if (freed > 0) {
            sources_.push_back({track, freed, is_spare});
        }
    }
}

bool Pool::settle() {
    add_up();
    separate_leaks();
    if (verdict_ == Verdict::growing) {
        // If frees offset a part of the rises, only the rest counts as growth.
        if ((is_one_line_ && !others_allocate_) ||
            (!has_rounded_sizes(likeness_) && suspects_.size() > 1 &&
             level_.range(end_ / 2) <= threshold::level * rise_of(suspects_))) {
            share_rate(suspects_, trend_);
        }
        return false;
    }
    std::map<LeakSigns, Rises> alike;
    for (Rise* rise : suspects_) {
        alike[leak_signs_of(*rise)].push_back(rise);
    }
    for (const auto& [signs, rises] : alike) {
        for (Rise* rise : rises) {
            const bool is_alone = signs == LeakSigns::strong && is_judged_alone(*rise);
            const Verdict verdict = verdict_on(*rise, signs, is_alone ? Rises{rise} : rises);
            rise->verdict = std::max(rise->verdict, std::min(verdict, verdict_));
        }
    }
    mark_offsets();
    const auto is_cleared = [](const Rise* rise) { return rise->verdict == Verdict::steady; };
    return std::ranges::all_of(suspects_, is_cleared) && level_.range(end_ / 2) <= 1;
}

void Pool::add_up() {
    const TrackList all = tracks_of(suspects_, others_);
    sum_ = sum_of_tracks(series_, all);
    level_ = Curve::of(sum_, quantity_, series_, series_.whole_steps());
    trend_ = find_trend(series_, all);
    verdict_ = peers_.verdict_on(trend_);
}

double Pool::share_in_sum(const Rise& rise) const {
    double share = 0;
    for (const Change& change : sum_of_tracks(series_, rise.tracks)) {
        const auto all = std::ranges::lower_bound(sum_, change.step, {}, &Change::step);
        const double total = all != sum_.end() && all->step == change.step ? (*all).*quantity_ : 0;
        share += series_.positions[change.step] > end_ / 2
                     ? change.*quantity_ * (2 * total - change.*quantity_)
                     : 0;
    }
    return share;
}

std::pair<Rise*, bool> Pool::likeliest_leak() const {
    std::vector<std::pair<std::pair<double, bool>, Rise*>> ranks;
    for (Rise* rise : suspects_) {
        ranks.push_back(
            {{share_in_sum(*rise), series_.tracks[rise->tracks[0]].has_one_size()}, rise});
    }
    std::ranges::stable_sort(
        ranks, [](const auto& one, const auto& other) { return one.first > other.first; });
    return {ranks[0].second, ranks[0].first == ranks[1].first};
}

Rises Pool::set_aside_of(Rises all) const {
    const std::set<const Rise*> kept(suspects_.begin(), suspects_.end());
    std::erase_if(all, [&](const Rise* rise) { return kept.contains(rise); });
    return all;
}

bool Pool::separate_leaks() {
    return verdict_ != Verdict::steady && suspects_.size() > 1 &&
           set_leaks_aside({suspects_, level_.range(end_ / 2), trend_.blocks_rate});
}

bool Pool::is_explained(const WholePool& whole) const {
    return verdict_ == Verdict::steady && level_.range(end_ / 2) <= threshold::level * whole.range;
}

bool Pool::set_leaks_aside(const WholePool& whole) {
    constexpr int most_leaks = 4;
    for (int i = 0; i < most_leaks && verdict_ != Verdict::steady && suspects_.size() > 1; ++i) {
        const auto [leak, is_contested] = likeliest_leak();
        std::erase(suspects_, leak);
        add_up();
        if (is_explained(whole)) {
            leak->contested = is_contested;
            return true;
        }
    }
    for (const LeakSigns signs : {LeakSigns::strong, LeakSigns::weak}) {
        suspects_ = whole.suspects;
        std::erase_if(suspects_, [&](const Rise* rise) { return leak_signs_of(*rise) >= signs; });
        add_up();
        if (verdict_ == Verdict::steady && !suspects_.empty()) {
            return false;
        }
    }
    suspects_ = whole.suspects;
    add_up();
    return false;
}

bool Pool::is_exact_leak(const Rise& rise) const {
    const Trend& trend = rise.trend;
    return (trend.evidence.test == Test::repetition &&
            trend.evidence.since - trend.evidence.period <= std::ceil(end_ / 2)) ||
           (trend.quantity == &Change::bytes && trend.blocks_rate == 0);
}

LeakSigns Pool::leak_signs_of(const Rise& rise) const {
    const Trend& trend = rise.trend;
    const bool frees = std::ranges::any_of(
        rise.tracks, [&](std::uint32_t track) { return frees_blocks(series_.tracks[track]); });
    const bool has_survivors =
        trend.survivors &&
        peers_.verdict_on({.evidence = trend.survivors->evidence}) == Verdict::growing;
    if (is_exact_leak(rise)) {
        return LeakSigns::strong;
    }
    // A line's older blocks do die, whichever of its stacks allocated them.
    if (is_one_line_ && std::ranges::any_of(sources_, &Source::is_spare)) {
        return LeakSigns::none;
    }
    if (has_survivors) {
        return LeakSigns::strong;
    }
    return frees ? LeakSigns::none : LeakSigns::weak;
}

double Pool::rise_of(const Rise& rise) const {
    return rate_of(rise, quantity_) * (end_ - std::max(end_ / 2, rise.trend.evidence.since - 1));
}

double Pool::rise_of(const Rises& rises) const {
    double gain = 0;
    for (const Rise* rise : rises) {
        gain += rise_of(*rise);
    }
    return gain;
}

bool Pool::overlaps(const Source& source, const Track& own) const {
    const Track& freed = series_.tracks[source.track];
    return is_one_line_ || covers(own, freed) || covers(freed, own);
}

bool Pool::has_like_frees(const Rise& suspect) const {
    return is_covered(
        suspect, [&](const Source& source, const Track& own) { return overlaps(source, own); });
}

Verdict Pool::verdict_on(const Rise& suspect, LeakSigns signs, const Rises& alike) const {
    const double rise = rise_of(alike);
    const double noise = level_.range(end_ / 2);
    // If no other member allocates, the sum is just the suspects' level including their older
    // blocks.
    const bool is_own_level = !others_allocate_ && alike.size() == suspects_.size();
    // The weaker the evidence from the sum, the more closely the sizes must match.
    const auto is_spare = [&](const Source& source, const Track& own) {
        const Track& freed = series_.tracks[source.track];
        const bool is_same = freed.is_preexisting()
                                 ? overlaps(source, own)
                                 : covers(own, freed) && (covers(freed, own) ||
                                                          freed.kind == Track::Kind::unrecorded);
        return source.is_spare &&
               (signs == LeakSigns::none || is_own_level ? overlaps(source, own) : is_same);
    };
    // The stacks of one line belong together, so their sum need only move less than the rise.
    const bool is_level = noise <= (is_one_line_ ? 1 : threshold::level) * rise;
    if ((is_own_level && is_one_line_) || (is_level && has_like_frees(suspect))) {
        return Verdict::steady;
    }
    // A noisy sum may be missing members, so only the widest pool may clear the suspect.
    if (signs == LeakSigns::strong || !(is_own_level || is_widest_ || is_one_line_) ||
        !is_covered(suspect, is_spare)) {
        return Verdict::growing;
    }
    if (signs == LeakSigns::none || is_own_level) {
        return Verdict::steady;
    }
    // It is unclear whether these frees belong to the suspect. It stays undecided if half of its
    // evidence would still show a rise.
    Trend halved = suspect.trend;
    halved.evidence.surprise /= 2;
    return std::max(Verdict::undecided, peers_.verdict_on(halved));
}

void Pool::mark_offsets() const {
    double unrecorded = 0;
    double recorded = 0;
    for (const Source& source : sources_) {
        (series_.tracks[source.track].has_site() ? recorded : unrecorded) += source.freed;
    }
    const double noise =
        Curve::of(sum_, &Change::bytes, series_, series_.whole_steps()).range(end_ / 2);
    for (Rise* rise : suspects_) {
        if (rise->verdict == Verdict::steady) {
            // Rounded sizes make the sum's bytes drift, so estimate the noise from its blocks.
            rise->pool_noise =
                has_rounded_sizes(likeness_)
                    ? level_.range(end_ / 2) * rise->trend.bytes_rate / rise->trend.blocks_rate
                    : noise;
            rise->offset = unrecorded > recorded ? Pattern::replacement : Pattern::transfer;
            rise->source = sources_.size() == 1 && recorded > 0 ? std::optional(sources_[0].track)
                                                                : std::nullopt;
        }
    }
}

}  // namespace heapscope::growth
