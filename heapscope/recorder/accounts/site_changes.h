#pragma once

#include "heapscope/format/state.h"
#include "heapscope/recorder/stacks/sites.h"

namespace heapscope::recorder {

/// The differences in the counters of the sites that have changed. It holds only those, so that a
/// snapshot in a hot loop costs what the loop touched and not what the program holds.
class SiteChanges {
public:
    struct Change {
        SiteId site;
        std::uint32_t peak_number;
        format::Counters total;
        /// Saved on the first change after a peak, which makes an exact peak cost O(1).
        format::Counters until_peak;
    };

    SiteChanges() { rebuild_slots(); }

    /// Returns the site's differences, for the caller to add to.
    format::Counters& of(SiteId site) {
        format::Counters* counters = try_of(site);
        return counters != nullptr ? *counters : open(find_or_add(site));
    }

    /// A fast path for `of`. It returns null unless the first probe of the hash table finds the
    /// site.
    format::Counters* try_of(SiteId site) {
        Change* change = slots_[index_of(site) & mask_];
        if (change == nullptr || change->site != site) [[unlikely]] {
            return nullptr;
        }
        return &open(*change);
    }

    /// Null if the site has not changed.
    const Change* find(SiteId site) const;
    std::span<const Change> all() const { return changes_; }
    bool empty() const { return changes_.empty(); }

    /// Remembers the present state for `until_peak`.
    void mark_peak() {
        if (++peak_number_ == 0) [[unlikely]] {
            renumber_peaks();
        }
    }

    const format::Counters& until_peak(const Change& change) const {
        return change.peak_number == peak_number_ ? change.until_peak : change.total;
    }

    void clear();
    /// Like `clear`, but it leaves the changes in `to`, each with its `until_peak` filled in.
    void move_to(Vector<Change>& to);

private:
    format::Counters& open(Change& change) const {
        if (change.peak_number != peak_number_) [[unlikely]] {
            change.peak_number = peak_number_;
            change.until_peak = change.total;
        }
        return change.total;
    }

    /// The first slot in the site's probe sequence whose value `is_wanted`.
    template <typename IsWanted>
    std::uint32_t probe(SiteId site, IsWanted is_wanted) const;
    std::uint32_t slot_of(SiteId site) const;
    Change& find_or_add(SiteId site);
    void rebuild_slots();
    void vacate_slots();
    void renumber_peaks();

    Vector<Change> changes_;
    /// A hash table of `changes_`. An array indexed by site would make every thread pay for the
    /// sites of all threads.
    Vector<Change*> slots_;
    std::uint32_t mask_ = 255;
    std::uint32_t peak_number_ = 1;
};

}  // namespace heapscope::recorder
