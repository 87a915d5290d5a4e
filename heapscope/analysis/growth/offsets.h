// What the ways of setting falls against rises share.
#pragma once

#include <algorithm>
#include <map>

#include "heapscope/analysis/growth/findings.h"

namespace heapscope::growth {

/// Bytes, or blocks for a change that has no bytes.
inline double amount(const Change& change) {
    return change.bytes != 0 ? change.bytes : change.blocks;
}

inline bool is_rise(const Change& change) {
    return amount(change) > 0;
}

inline const Change* change_at(const Changes& changes, std::uint32_t step) {
    const auto found = std::ranges::lower_bound(changes, step, {}, &Change::step);
    return found != changes.end() && found->step == step ? &*found : nullptr;
}

/// Whether `matches(rise)` holds for four fifths of the rises of the second half, or the last
/// three.
template <typename Matches>
bool recent_rises_match(const Series& series, const Changes& changes, Matches matches) {
    constexpr double matched_share = 0.8;
    constexpr double least_rises = 3;
    double rises = 0;
    double matched = 0;
    for (std::size_t i = changes.size(); i-- > 0;) {
        const Change& change = changes[i];
        // The first step may hold set-up, and a warm-up may last for half of the run.
        const bool early = 2 * series.positions[change.step] < series.positions.back();
        if (early && (rises >= least_rises || change.step <= 1)) {
            break;
        }
        if (is_rise(change)) {
            rises += 1;
            matched += matches(change) ? 1 : 0;
        }
    }
    return matched > 0 && matched >= matched_share * rises;
}

inline void drop_explained(Group& rising) {
    std::erase_if(rising, [](const Finding* site) { return site->pattern() > Pattern::undecided; });
}

/// The frees of unrecorded blocks.
using FreesBySize = std::map<double, Changes>;

// These take from `rising` the sites whose rises vanish in the sum of their kind. The falls of
// `spent` tracks explain some rise already.
void explain_by_block_size(const Series& series, Group& rising, const std::vector<Finding>& sites,
                           std::vector<bool>& spent, const FreesBySize& older_frees);
void explain_by_line_or_process(const Series& series, Group& rising, std::vector<bool>& spent);

}  // namespace heapscope::growth
