#pragma once

#include "heapscope/recorder/accounts/ledger.h"

namespace heapscope::recorder {

struct Amount {
    std::int64_t bytes = 0;
    std::int64_t blocks = 0;
};

/// The process's totals, each site's share of them, and their peaks.
class Accounts {
public:
    void add(const Block& block) {
        ledger.add(block);
        raise_whole_peak();
    }

    bool try_add(const Block& block) {
        const bool is_added = ledger.try_add(block);
        if (is_added) {
            raise_whole_peak();
        }
        return is_added;
    }

    /// Call `mark_peak` first if `is_at_new_peak`.
    void remove(const Block& block, bool temporary) { ledger.remove(block, temporary); }

    void adjust(SiteId site, std::int64_t bytes) {
        ledger.adjust(site, bytes);
        raise_whole_peak();
    }

    Stamp stamp_for(SiteId site, format::CallerTag caller = {}) const {
        return ledger.stamp_for(site, caller);
    }

    std::int64_t total(Total which) const { return ledger.totals[which]; }
    Amount own() const { return {total(Total::own_bytes), total(Total::own_blocks)}; }
    std::int64_t extra_bytes() const { return total(Total::own_and_extra_bytes) - own().bytes; }
    std::int64_t unrecorded_bytes() const {
        return total(Total::whole_bytes) - own().bytes - total(Total::inherited_bytes);
    }
    Amount live(SiteId site) const;
    /// The number of sites that had been charged at the last `settle`.
    std::uint32_t site_count() const { return settled_.count(); }

    /// Of two peaks with equal bytes, the one with more blocks wins. It shows the users of a pool,
    /// where the other shows only the pool's arena.
    bool is_at_new_peak() const {
        const Amount now = own();
        return now.bytes >= marked_peak_.bytes &&
               (now.bytes > marked_peak_.bytes || now.blocks > marked_peak_.blocks);
    }
    std::int64_t peak_bytes() const { return std::max(own().bytes, marked_peak_.bytes); }
    void mark_peak() {
        marked_peak_ = own();
        ledger.changes.mark_peak();
    }

    std::int64_t whole_peak_bytes() const { return whole_peak_bytes_; }
    /// Call after the ledger has risen other than by `add` or `adjust`.
    void raise_whole_peak() {
        whole_peak_bytes_ = std::max(whole_peak_bytes_, total(Total::whole_bytes));
    }

    /// Notes that the threads may have raised the totals by this much between two merges, where no
    /// peak is seen.
    void note_possible_rise(const Totals& rise);
    // A peak's slack is the most by which it may be too low.
    std::int64_t peak_slack_bytes() const {
        return std::max<std::int64_t>(possible_[Total::own_bytes] - peak_bytes(), 0);
    }
    std::int64_t whole_peak_slack_bytes() const {
        return std::max<std::int64_t>(possible_[Total::whole_bytes] - whole_peak_bytes_, 0);
    }

    /// Begins the next state, and leaves the changes and frees of this one in the arguments.
    void settle(Vector<SiteChanges::Change>& changes, Frees& frees);

    /// For a forked child, whose new profile presents all live blocks as changes from nothing.
    void inherit_all(std::uint32_t site_count);

    /// Its changes and frees are those since the last `settle`.
    Ledger ledger;

private:
    Amount marked_peak_;
    std::int64_t whole_peak_bytes_ = 0;
    Totals possible_{};
    Vector<Amount> settled_;
};

}  // namespace heapscope::recorder
