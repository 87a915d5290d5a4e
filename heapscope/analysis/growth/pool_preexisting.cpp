// The rules for pools with blocks from before an attach. Such a block is subtracted with its usable
// size, so the sum's bytes come out too low. These pools are therefore judged by their count of
// blocks, which is exact. The blocks also have no caller, so their frees may offset any line of
// their size class.
#include "heapscope/analysis/growth/pool.h"
#include "heapscope/analysis/growth/size_classes.h"

namespace heapscope::growth {

Trend Pool::requested_gain() const {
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

void Pool::share_gain(Rises rises, Trend gain) const {
    std::erase_if(rises, [&](const Rise* rise) {
        const bool keeps_rate = !has_like_frees(*rise);
        gain.bytes_rate -= keeps_rate ? rise->trend.bytes_rate : 0;
        gain.blocks_rate -= keeps_rate ? rise->trend.blocks_rate : 0;
        return keeps_rate;
    });
    share_rate(rises, gain);
}

bool Pool::lacks_frees(const Rise& suspect) const {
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
    return left < threshold::covered * rise_of(suspect);
}

Rises Pool::same_line_as(const Rise& suspect, Rises rises) const {
    std::erase_if(rises, [&](const Rise* rise) {
        return series_.tracks[rise->tracks[0]].cause != series_.tracks[suspect.tracks[0]].cause;
    });
    return rises;
}

std::optional<Verdict> Pool::verdict_without_callers(const Rise& suspect, Looks looks,
                                                     const Rises& alike) const {
    if (!has_like_frees(suspect)) {
        return std::nullopt;
    }
    const double rise = rise_of(alike);
    const double noise = level_.range(end_ / 2);
    if (noise <= threshold::level * rise) {
        // A small leak could go unnoticed among the large lines that it is measured with.
        const bool may_hide =
            looks != Looks::mortal && noise > rise_of(same_line_as(suspect, alike));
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
    return looks == Looks::leak && threshold::level * noise <= rise
               ? std::optional(Verdict::undecided)
               : std::nullopt;
}

bool Pool::is_replaced_by_any(const Rise& suspect) const {
    const double half = end_ / 2;
    const double rounding = rounding_after(series_, others_, half);
    const double noise =
        Curve::of(sum_, &Change::bytes, series_, series_.whole_steps()).range(half);
    const double room = threshold::level * suspect.trend.bytes_rate * half;
    const bool is_level = level_.range(half) <= threshold::level * rise_of(suspect);
    return is_level ? noise <= room + rounding : std::max(noise, rounding) <= room;
}

}  // namespace heapscope::growth
