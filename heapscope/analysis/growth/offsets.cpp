// A rise is no growth if frees of like blocks balance it. A pool is all the tracks of like blocks,
// recorded or not, and its sum takes the same tests as any group. The closest likeness is tried
// first, so that the noise of a wide pool does not hide what a narrow one can tell.
//
// A noisy sum may not show one small leak among its members. So the more a group looks like a leak
// by itself, the more exactly the frees have to match it.
//
// Blocks from before an attach count in a sum with their usable size, so its bytes can only come
// out too low. Their pools are therefore judged by the blocks, which are exact.
#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "heapscope/analysis/growth/findings.h"
#include "heapscope/analysis/growth/likeness.h"
#include "heapscope/analysis/growth/size_classes.h"
#include "heapscope/analysis/growth/thresholds.h"

namespace heapscope::growth {
namespace {

using Rises = std::vector<Rise*>;

TrackList tracks_of(const Rises& rises, TrackList tracks = {}) {
    for (const Rise* rise : rises) {
        tracks.insert(tracks.end(), rise->tracks.begin(), rise->tracks.end());
    }
    return tracks;
}

double rate_of(const Rise& rise, Quantity quantity) {
    return quantity == &Change::bytes ? rise.trend.bytes_rate : rise.trend.blocks_rate;
}

/// How much a group looks like a leak.
enum class Looks : std::uint8_t {
    mortal,    ///< its old blocks die too, as those of a population that is taking over
    immortal,  ///< they do not, which a long life would explain as well
    leak,      ///< and it keeps them in an exact rhythm, or while its other blocks die young
};

class Pool {
public:
    /// `others` are the members that are no suspects.
    Pool(const Series& series, const Peers& peers, Rises suspects, TrackList others,
         Likeness likeness)
        : series_(series),
          peers_(peers),
          end_(series.positions[series.whole_steps() - 1]),
          suspects_(std::move(suspects)),
          others_(std::move(others)),
          likeness_(likeness),
          is_one_line_(likeness == Likeness::line),
          is_widest_(likeness == Likeness::range_of_sizes || likeness == Likeness::size_class) {
        // Blocks are free of the noise of their sizes, so they tell more where they rise at all.
        const auto by_blocks = [](const Rise* rise) {
            return rise->trend.quantity == &Change::blocks;
        };
        quantity_ = std::ranges::any_of(suspects_, by_blocks) ? &Change::blocks : &Change::bytes;
        // The frees of a line that still allocates are there for that line alone.
        std::set<std::optional<std::uint32_t>> busy_lines;
        for (const std::uint32_t track : tracks_of(suspects_)) {
            busy_lines.insert(series.tracks[track].cause);
        }
        for (const std::uint32_t track : others_) {
            if (!only_frees(series, series.tracks[track])) {
                busy_lines.insert(series.tracks[track].cause);
                has_bystanders_ = true;
            }
        }
        for (const std::uint32_t track : others_) {
            const std::optional<std::uint32_t> line = series.tracks[track].cause;
            const double freed =
                -gain_after(series, series.tracks[track].changes, quantity_, end_ / 2);
            const bool is_spare = only_frees(series, series.tracks[track]) &&
                                  (is_one_line_ || !line || !busy_lines.contains(line));
            if (freed > 0) {
                sources_.push_back({track, freed, is_spare});
            }
        }
    }

    /// Returns whether the members balance so exactly that no other pool has a use for them.
    bool settle() {
        add_up();
        const Rises all = suspects_;
        const std::optional<Trend> gain =
            likeness_ == Likeness::size_class && verdict_ == Verdict::growing
                ? std::optional(requested_gain())
                : std::nullopt;
        const bool are_leaks_found =
            verdict_ != Verdict::steady && suspects_.size() > 1 && set_leaks_aside();
        // A line may both leak and take the place of older blocks, and then gains only what the
        // whole pool does.
        if (gain && !are_leaks_found) {
            share_gain(verdict_ == Verdict::growing ? all : set_aside_of(all), *gain);
        }
        if (verdict_ == Verdict::growing) {
            // Where the frees take back most of a rise, only the rest is a gain.
            if ((is_one_line_ && !has_bystanders_) ||
                (!has_rounded_sizes(likeness_) && suspects_.size() > 1 &&
                 level_.range(end_ / 2) <= threshold::level * rise_of(suspects_))) {
                share_rate(suspects_, trend_);
            }
            return false;
        }
        std::map<Looks, Rises> alike;
        for (Rise* rise : suspects_) {
            alike[looks_of(*rise)].push_back(rise);
        }
        for (const auto& [looks, rises] : alike) {
            for (Rise* rise : rises) {
                // After an attach, no caller shows that a long-lived population's old blocks die.
                const bool is_alone = looks == Looks::leak &&
                                      (likeness_ != Likeness::size_class || is_exact_leak(*rise));
                const Verdict verdict = verdict_on(*rise, looks, is_alone ? Rises{rise} : rises);
                rise->verdict = std::max(rise->verdict, std::min(verdict, verdict_));
            }
        }
        name_the_frees();
        const auto is_cleared = [](const Rise* rise) { return rise->verdict == Verdict::steady; };
        return std::ranges::all_of(suspects_, is_cleared) && level_.range(end_ / 2) <= 1;
    }

private:
    /// A member that has lost some of its blocks in the second half.
    struct Source {
        std::uint32_t track;
        double freed;
        bool is_spare;  ///< it only frees, and no other stack of its line takes its place
    };

    void add_up() {
        const TrackList all = tracks_of(suspects_, others_);
        sum_ = sum_of_tracks(series_, all);
        level_ = Curve::of(sum_, quantity_, series_, series_.whole_steps());
        trend_ = find_trend(series_, all);
        verdict_ = peers_.verdict_on(trend_);
    }

    /// The sum's trend, with an estimate of the requested bytes in place of their lower bound.
    Trend requested_gain() const {
        double bytes = 0;
        double blocks = 0;
        for (const Rise* rise : suspects_) {
            bytes += rise->trend.bytes_rate;
            blocks += rise->trend.blocks_rate;
        }
        Trend gain = trend_;
        gain.bytes_rate = std::max(trend_.bytes_rate, trend_.blocks_rate * bytes / blocks);
        gain.exact_rate = false;
        return gain;
    }

    /// Those for which there are no frees of their size keep their whole rate.
    void share_gain(Rises rises, Trend gain) const {
        std::erase_if(rises, [&](const Rise* rise) {
            const bool keeps_rate = !is_covered(*rise, [&](const Source& source, const Track& own) {
                return overlaps(source, own);
            });
            gain.bytes_rate -= keeps_rate ? rise->trend.bytes_rate : 0;
            gain.blocks_rate -= keeps_rate ? rise->trend.blocks_rate : 0;
            return keeps_rate;
        });
        share_rate(rises, gain);
    }

    /// How much of the sum's movement goes away without a suspect, as a sum of squares.
    double share_in_sum(const Rise& rise) const {
        double share = 0;
        for (const Change& change : sum_of_tracks(series_, rise.tracks)) {
            const auto all = std::ranges::lower_bound(sum_, change.step, {}, &Change::step);
            const double total =
                all != sum_.end() && all->step == change.step ? (*all).*quantity_ : 0;
            share += series_.positions[change.step] > end_ / 2
                         ? change.*quantity_ * (2 * total - change.*quantity_)
                         : 0;
        }
        return share;
    }

    /// The suspect whose changes the sum follows best, and whether another does so as well.
    std::pair<Rise*, bool> likeliest_leak() const {
        std::vector<std::pair<std::pair<double, bool>, Rise*>> ranks;
        for (Rise* rise : suspects_) {
            ranks.push_back(
                {{share_in_sum(*rise), series_.tracks[rise->tracks[0]].has_one_size()}, rise});
        }
        std::ranges::stable_sort(
            ranks, [](const auto& one, const auto& other) { return one.first > other.first; });
        return {ranks[0].second, ranks[0].first == ranks[1].first};
    }

    /// Whether the frees of its size class leave it uncovered, once the other suspects of that
    /// class have had theirs.
    bool lacks_frees(const Rise& suspect) const {
        const Track& own = series_.tracks[suspect.tracks[0]];
        const Track* size_class = nullptr;
        double left = 0;
        for (const Source& source : sources_) {
            const Track& freed = series_.tracks[source.track];
            left += overlaps(source, own) ? source.freed : 0;
            if (size_class == nullptr && !freed.has_site() && covers(freed, own)) {
                size_class = &freed;
            }
        }
        for (const Rise* other : suspects_) {
            const Track& rival = series_.tracks[other->tracks[0]];
            const bool competes = other != &suspect && size_class != nullptr &&
                                  own.has_one_size() && rival.has_one_size() &&
                                  covers(*size_class, rival);
            left -= competes ? gain_after(series_, rival.changes, quantity_, end_ / 2) : 0;
        }
        return left < threshold::covered * rise_of(suspect);
    }

    Rises set_aside_of(Rises all) const {
        const std::set<const Rise*> kept(suspects_.begin(), suspects_.end());
        std::erase_if(all, [&](const Rise* rise) { return kept.contains(rise); });
        return all;
    }

    /// If the sum grows, some suspects may be leaks and the others healthy. The leaks are the few
    /// that account for the sum's changes, or if noise hides that, those that look the part.
    /// Returns whether they account for the changes.
    bool set_leaks_aside() {
        constexpr int most_leaks = 4;
        const Rises all = suspects_;
        const double movement = level_.range(end_ / 2);
        const double blocks_rate = trend_.blocks_rate;
        const auto is_explained = [&] {
            // Blocks from before an attach make a pool wide, and so its sum may stay noisy.
            double left = blocks_rate;
            for (const Rise* leak : set_aside_of(all)) {
                left -= leak->trend.blocks_rate;
            }
            return verdict_ == Verdict::steady &&
                   (level_.range(end_ / 2) <= threshold::level * movement ||
                    (likeness_ == Likeness::size_class &&
                     std::abs(left) < threshold::level * blocks_rate));
        };
        // A wide pool may well hold a healthy line that gains as many blocks as the leaks do.
        if (likeness_ == Likeness::size_class) {
            Rises covered;
            std::ranges::copy_if(all, std::back_inserter(covered),
                                 [&](const Rise* rise) { return !lacks_frees(*rise); });
            suspects_ = std::move(covered);
            add_up();
            if (is_explained()) {
                return true;
            }
            suspects_ = all;
            add_up();
        }
        for (int i = 0; i < most_leaks && verdict_ != Verdict::steady && suspects_.size() > 1;
             ++i) {
            const auto [leak, is_contested] = likeliest_leak();
            std::erase(suspects_, leak);
            add_up();
            if (is_explained()) {
                leak->contested = is_contested;
                return true;
            }
        }
        for (const Looks looks : {Looks::leak, Looks::immortal}) {
            suspects_ = all;
            std::erase_if(suspects_, [&](const Rise* rise) { return looks_of(*rise) >= looks; });
            add_up();
            if (verdict_ == Verdict::steady && !suspects_.empty()) {
                return false;
            }
        }
        suspects_ = all;
        add_up();
        return false;
    }

    /// A population that takes another's place gains blocks, and at random.
    bool is_exact_leak(const Rise& rise) const {
        const Trend& trend = rise.trend;
        return (trend.evidence.test == Test::repetition &&
                trend.evidence.since - trend.evidence.period <= std::ceil(end_ / 2)) ||
               (trend.quantity == &Change::bytes && trend.blocks_rate == 0);
    }

    Looks looks_of(const Rise& rise) const {
        const Trend& trend = rise.trend;
        const bool frees = std::ranges::any_of(rise.tracks, [&](std::uint32_t track) {
            return series_.tracks[track].freeing_steps > 1;
        });
        const bool has_survivors =
            trend.survivors &&
            peers_.verdict_on({.evidence = trend.survivors->evidence}) == Verdict::growing;
        if (is_exact_leak(rise)) {
            return Looks::leak;
        }
        // A line's older blocks do die, whichever of its stacks allocated them.
        if (is_one_line_ && std::ranges::any_of(sources_, &Source::is_spare)) {
            return Looks::mortal;
        }
        if (has_survivors) {
            return Looks::leak;
        }
        return frees ? Looks::mortal : Looks::immortal;
    }

    /// What they gained in the second half.
    double rise_of(const Rise& rise) const {
        return rate_of(rise, quantity_) *
               (end_ - std::max(end_ / 2, rise.trend.evidence.since - 1));
    }

    double rise_of(const Rises& rises) const {
        double gain = 0;
        for (const Rise* rise : rises) {
            gain += rise_of(*rise);
        }
        return gain;
    }

    Rises same_line_as(const Rise& suspect, Rises rises) const {
        std::erase_if(rises, [&](const Rise* rise) {
            return series_.tracks[rise->tracks[0]].cause != series_.tracks[suspect.tracks[0]].cause;
        });
        return rises;
    }

    /// Whether there are enough frees for a suspect.
    template <typename Counts>
    bool is_covered(const Rise& suspect, Counts counts) const {
        double wanted = threshold::covered * rise_of(suspect);
        return std::ranges::any_of(sources_, [&](const Source& source) {
            return counts(source, series_.tracks[suspect.tracks[0]]) &&
                   (wanted -= source.freed) <= 0;
        });
    }

    bool overlaps(const Source& source, const Track& own) const {
        const Track& freed = series_.tracks[source.track];
        return is_one_line_ || covers(own, freed) || covers(freed, own);
    }

    /// Without any likeness, the sum must be level both in blocks and in bytes, as far as rounding
    /// lets those be known, or else in bytes however they were rounded.
    bool is_replaced_by_any(const Rise& suspect) const {
        const double half = end_ / 2;
        const double rounding = rounding_after(series_, others_, half);
        const double noise =
            Curve::of(sum_, &Change::bytes, series_, series_.whole_steps()).range(half);
        const double room = threshold::level * suspect.trend.bytes_rate * half;
        const bool is_level = level_.range(half) <= threshold::level * rise_of(suspect);
        return is_level ? noise <= room + rounding : std::max(noise, rounding) <= room;
    }

    /// On a suspect, given that the sum does not grow. `alike` are those that it is measured with.
    Verdict verdict_on(const Rise& suspect, Looks looks, const Rises& alike) const {
        if (likeness_ == Likeness::any_size) {
            return is_replaced_by_any(suspect) ? Verdict::steady : Verdict::growing;
        }
        const double rise = rise_of(alike);
        const double noise = level_.range(end_ / 2);
        // Without bystanders, the sum is simply the suspects' level with the older blocks counted
        // in.
        const bool is_own_level = !has_bystanders_ && alike.size() == suspects_.size();
        // The less the sum shows, the more alike the sizes have to be.
        const auto is_like = [&](const Source& source, const Track& own) {
            return overlaps(source, own);
        };
        const auto is_spare = [&](const Source& source, const Track& own) {
            const Track& freed = series_.tracks[source.track];
            const bool is_same =
                freed.kind == Track::Kind::preexisting
                    ? overlaps(source, own)
                    : covers(own, freed) &&
                          (covers(freed, own) || freed.kind == Track::Kind::unrecorded);
            return source.is_spare &&
                   (looks == Looks::mortal || is_own_level ? overlaps(source, own) : is_same);
        };
        // The stacks of one line belong together, so their sum need only move less than the rise.
        const bool is_level = noise <= (is_one_line_ ? 1 : threshold::level) * rise;
        if ((is_own_level && is_one_line_) || (is_level && is_covered(suspect, is_like))) {
            // Without callers, a small leak would pass among the large lines that it is alike to.
            const bool is_hidden = likeness_ == Likeness::size_class && looks != Looks::mortal &&
                                   noise > rise_of(same_line_as(suspect, alike));
            return is_hidden ? Verdict::undecided : Verdict::steady;
        }
        // Without callers, the best sign that older blocks were its own is that the sum would have
        // fallen without it.
        const double net = level_.points.back().value - level_.value_at(end_ / 2);
        if (likeness_ == Likeness::size_class && !is_exact_leak(suspect) &&
            net <= threshold::level * rise && is_covered(suspect, is_spare)) {
            if (noise <= rise) {
                return Verdict::steady;
            }
            if (looks == Looks::leak && threshold::level * noise <= rise) {
                return Verdict::undecided;
            }
        }
        // A noisy sum may lack members, so it leaves the last word to the widest pool.
        if (looks == Looks::leak || !(is_own_level || is_widest_ || is_one_line_) ||
            !is_covered(suspect, is_spare)) {
            return Verdict::growing;
        }
        if (looks == Looks::mortal || is_own_level) {
            return Verdict::steady;
        }
        // The frees may be its counterpart or not. It stays in doubt if half its evidence would do.
        Trend halved = suspect.trend;
        halved.evidence.surprise /= 2;
        return std::max(Verdict::undecided, peers_.verdict_on(halved));
    }

    void name_the_frees() const {
        double unrecorded = 0;
        double recorded = 0;
        for (const Source& source : sources_) {
            (series_.tracks[source.track].has_site() ? recorded : unrecorded) += source.freed;
        }
        const double noise =
            Curve::of(sum_, &Change::bytes, series_, series_.whole_steps()).range(end_ / 2);
        for (Rise* rise : suspects_) {
            if (rise->verdict == Verdict::steady) {
                // Rounding makes the bytes drift, which is no noise.
                rise->pool_noise =
                    has_rounded_sizes(likeness_)
                        ? level_.range(end_ / 2) * rise->trend.bytes_rate / rise->trend.blocks_rate
                        : noise;
                rise->offset = unrecorded > recorded ? Pattern::replacement : Pattern::transfer;
                rise->source = sources_.size() == 1 && recorded > 0
                                   ? std::optional(sources_[0].track)
                                   : std::nullopt;
            }
        }
    }

    const Series& series_;
    const Peers& peers_;
    double end_;
    Rises suspects_;
    TrackList others_;
    Likeness likeness_;
    bool is_one_line_;
    bool is_widest_;
    Quantity quantity_;
    std::vector<Source> sources_;
    bool has_bystanders_ = false;

    Changes sum_;
    Curve level_;
    Trend trend_;
    Verdict verdict_ = Verdict::growing;
};

void try_pools(const Series& series, const Peers& peers, std::vector<Rise>& rises,
               Likeness likeness, std::vector<bool>& is_settled) {
    Rises open;
    for (Rise& rise : rises) {
        if (rise.verdict != Verdict::steady) {
            open.push_back(&rise);
        }
    }
    if (open.empty()) {
        return;
    }
    const TrackList accused = tracks_of(open);
    const std::vector<std::optional<PoolId>> pool_of = find_pools(series, likeness, accused);
    std::vector<bool> is_accused(series.tracks.size());
    for (const std::uint32_t track : accused) {
        is_accused[track] = true;
    }
    std::map<PoolId, TrackList> members;
    for (std::uint32_t track = 0; track < series.tracks.size(); ++track) {
        if (pool_of[track] && !is_accused[track] && !is_settled[track]) {
            members[*pool_of[track]].push_back(track);
        }
    }
    std::map<PoolId, Rises> suspects;
    for (Rise* rise : open) {
        // Rounding could hide all that a buffer gains, so only a rise in blocks can be offset.
        const bool gains_blocks =
            rise->trend.quantity == &Change::blocks && rise->trend.blocks_rate > 0;
        if (const std::optional<PoolId> pool = pool_of[rise->tracks[0]];
            pool && (gains_blocks || !has_rounded_sizes(likeness))) {
            suspects[*pool].push_back(rise);
        }
    }
    for (auto& [lead, group] : suspects) {
        // A rise of several tracks may reach into several pools.
        std::set<PoolId> pools;
        for (const std::uint32_t track : tracks_of(group)) {
            pools.insert(pool_of[track].value_or(lead));
        }
        TrackList others;
        for (const PoolId& pool : pools) {
            others.insert(others.end(), members[pool].begin(), members[pool].end());
        }
        const bool can_offset = std::ranges::any_of(others, [&](std::uint32_t track) {
            return !has_rounded_sizes(likeness) ||
                   series.tracks[track].kind == Track::Kind::preexisting;
        });
        if (can_offset && Pool(series, peers, group, others, likeness).settle()) {
            // A leak that was set aside is still accused, and so stays in later pools.
            for (const std::uint32_t track : tracks_of(group, others)) {
                is_settled[track] = true;
            }
        }
    }
}

}  // namespace

void offset_rises(const Series& series, const Peers& peers, std::vector<Rise>& rises) {
    // The frees of a pool that has balanced exactly are used up.
    std::vector<bool> is_settled(series.tracks.size());
    for (const Likeness likeness :
         {Likeness::line, Likeness::size, Likeness::rhythm, Likeness::range_of_sizes,
          Likeness::size_class, Likeness::any_size}) {
        try_pools(series, peers, rises, likeness, is_settled);
    }
}

}  // namespace heapscope::growth
