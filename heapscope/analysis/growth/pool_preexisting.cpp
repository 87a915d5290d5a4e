#include "heapscope/analysis/growth/pool_preexisting.h"

#include <cmath>

#include "heapscope/analysis/growth/size_classes.h"

namespace heapscope::growth {

SizeClassPool::SizeClassPool(const Series& series, const Peers& peers, Rises suspects,
                             TrackList others)
    : Pool(series, peers, std::move(suspects), std::move(others), Likeness::size_class) {
    for (const std::uint32_t index : tracks_of(suspects_)) {
        if (const Track& track = series.tracks[index]; track.cause && Pool::frees_blocks(track)) {
            freeing_lines_.insert(*track.cause);
        }
    }
}

bool SizeClassPool::separate_leaks() {
    if (verdict_ != Verdict::growing) {
        return Pool::separate_leaks();
    }
    const Rises all = suspects_;
    const Trend gain = requested_gain();
    if (Pool::separate_leaks()) {
        return true;
    }
    // A line may both leak and replace older blocks, and then gains only what the whole pool does.
    share_gain(verdict_ == Verdict::growing ? all : set_aside_of(all), gain);
    return false;
}

bool SizeClassPool::set_leaks_aside(const WholePool& whole) {
    // First set aside the suspects that lack frees. A wide pool may hold a healthy line that gains
    // as many blocks as the leaks do, and which the usual search would mistake for them.
    Rises covered = whole.suspects;
    std::erase_if(covered, [&](const Rise* rise) { return lacks_frees(*rise); });
    suspects_ = std::move(covered);
    add_up();
    if (is_explained(whole)) {
        return true;
    }
    suspects_ = whole.suspects;
    add_up();
    return Pool::set_leaks_aside(whole);
}

bool SizeClassPool::is_explained(const WholePool& whole) const {
    // The sum of so wide a pool may stay noisy, so it is enough that the leaks have its rate.
    double left = whole.blocks_rate;
    for (const Rise* leak : set_aside_of(whole.suspects)) {
        left -= leak->trend.blocks_rate;
    }
    return Pool::is_explained(whole) ||
           (verdict_ == Verdict::steady && std::abs(left) < threshold::level * whole.blocks_rate);
}

bool SizeClassPool::frees_blocks(const Track& track) const {
    // A rarely used stack may have had no free yet by chance, so its line's frees count too.
    return Pool::frees_blocks(track) || (track.cause && freeing_lines_.contains(*track.cause));
}

bool SizeClassPool::is_judged_alone(const Rise& suspect) const {
    // Survivors do not show a leak here, because the frees of its older blocks cannot be traced to
    // it.
    return is_exact_leak(suspect);
}

Verdict SizeClassPool::verdict_on(const Rise& suspect, LeakSigns signs, const Rises& alike) const {
    const std::optional<Verdict> verdict = verdict_without_callers(suspect, signs, alike);
    return verdict ? *verdict : Pool::verdict_on(suspect, signs, alike);
}

Trend SizeClassPool::requested_gain() const {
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

void SizeClassPool::share_gain(Rises rises, Trend gain) const {
    std::erase_if(rises, [&](const Rise* rise) {
        const bool keeps_rate = !has_like_frees(*rise);
        gain.bytes_rate -= keeps_rate ? rise->trend.bytes_rate : 0;
        gain.blocks_rate -= keeps_rate ? rise->trend.blocks_rate : 0;
        return keeps_rate;
    });
    share_rate(rises, gain);
}

bool SizeClassPool::lacks_frees(const Rise& suspect) const {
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
        const bool competes = other != &suspect && size_class != nullptr && own.has_one_size() &&
                              rival.has_one_size() && covers(*size_class, rival);
        left -= competes ? gain_after(series_, rival.changes, quantity_, end_ / 2) : 0;
    }
    return left < threshold::least_freed_share * rise_of(suspect);
}

Rises SizeClassPool::same_line_as(const Rise& suspect, Rises rises) const {
    std::erase_if(rises, [&](const Rise* rise) {
        return series_.tracks[rise->tracks[0]].cause != series_.tracks[suspect.tracks[0]].cause;
    });
    return rises;
}

std::optional<Verdict> SizeClassPool::verdict_without_callers(const Rise& suspect, LeakSigns signs,
                                                              const Rises& alike) const {
    if (!has_like_frees(suspect)) {
        return std::nullopt;
    }
    const double rise = rise_of(alike);
    const double noise = level_.range(end_ / 2);
    if (noise <= threshold::level * rise) {
        // A small leak could go unnoticed among the large lines that it is measured with.
        const bool may_hide =
            signs != LeakSigns::none && noise > rise_of(same_line_as(suspect, alike));
        return may_hide ? Verdict::undecided : Verdict::steady;
    }
    // If the sum has hardly risen, it would have fallen without the suspect. That is the best sign
    // that the suspect replaces the older blocks.
    const double net = level_.points.back().value - level_.value_at(end_ / 2);
    if (is_exact_leak(suspect) || net > threshold::level * rise) {
        return std::nullopt;
    }
    if (noise <= rise) {
        return Verdict::steady;
    }
    return signs == LeakSigns::strong && threshold::level * noise <= rise
               ? std::optional(Verdict::undecided)
               : std::nullopt;
}

AnySizePool::AnySizePool(const Series& series, const Peers& peers, Rises suspects, TrackList others)
    : Pool(series, peers, std::move(suspects), std::move(others), Likeness::any_size) {}

Verdict AnySizePool::verdict_on(const Rise& suspect, LeakSigns /*signs*/,
                                const Rises& /*alike*/) const {
    const double half = end_ / 2;
    const double rounding = rounding_after(series_, others_, half);
    const double noise =
        Curve::of(sum_, &Change::bytes, series_, series_.whole_steps()).range(half);
    const double room = threshold::level * suspect.trend.bytes_rate * half;
    const bool is_level = level_.range(half) <= threshold::level * rise_of(suspect);
    const bool is_replaced =
        is_level ? noise <= room + rounding : std::max(noise, rounding) <= room;
    return is_replaced ? Verdict::steady : Verdict::growing;
}

}  // namespace heapscope::growth
