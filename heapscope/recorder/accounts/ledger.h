#pragma once

#include "heapscope/format/state.h"
#include "heapscope/recorder/stacks/sites.h"

namespace heapscope::recorder {

/// What the recorded blocks of a site come to.
struct Amount {
    std::int64_t bytes = 0;
    std::int64_t blocks = 0;
};

/// The counters of each site. It lists the sites changed since the last `settle`, so that a
/// snapshot in a hot loop costs what the loop touched and not what the program holds.
class Ledger {
public:
    struct Change {
        SiteId site;
        std::uint32_t peak_number;
        format::Counters total;
        /// Saved on the first change after a peak, which makes an exact peak cost O(1).
        format::Counters until_peak;
    };

    /// The differences since the last `settle`, to add to.
    format::Counters& changes_of(SiteId site) {
        std::uint32_t position =
            index_of(site) < positions_.size() ? positions_[index_of(site)] : 0;
        if (position == 0) [[unlikely]] {
            position = open_change(site);
        }
        Change& change = changes_[position - 1];
        if (change.peak_number != peak_number_) {
            change.peak_number = peak_number_;
            change.until_peak = change.total;
        }
        return change.total;
    }

    /// Remembers the present state for `until_peak`.
    void mark_peak() {
        if (++peak_number_ == 0) [[unlikely]] {
            renumber_peaks();
        }
    }

    const format::Counters& until_peak(const Change& change) const {
        return change.peak_number == peak_number_ ? change.until_peak : change.total;
    }

    std::span<const Change> changes() const { return changes_; }
    Amount live(SiteId site) const;
    /// The number of sites that have been charged so far.
    std::uint32_t site_count() const { return positions_.count(); }
    void settle();

    /// Presents all live blocks as changes from nothing, for a forked child's new profile.
    void restate();

private:
    std::uint32_t open_change(SiteId site);
    void renumber_peaks();

    Vector<Change> changes_;
    /// For each site, its position in `changes_` counting from 1, or 0.
    Vector<std::uint32_t> positions_;
    Vector<Amount> settled_;
    std::uint32_t peak_number_ = 1;
};

}  // namespace heapscope::recorder
