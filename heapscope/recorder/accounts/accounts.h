#pragma once

#include "heapscope/recorder/accounts/ledger.h"
#include "heapscope/recorder/output/state_encoder.h"

namespace heapscope::recorder {

/// A block, or a run of pages, as the accounts see it.
struct Block {
    SiteId site = SiteId::none;
    Stamp stamp{};
    std::uint64_t bytes = 0;
    /// Admin and rounding.
    std::uint64_t extra_bytes = 0;
    std::uint64_t count = 1;
};

/// The process's totals and each site's share of them.
class Accounts {
public:
    explicit Accounts(const Sites& sites) : sites_(sites) {}

    void add(const Block& block) {
        if (!is_recorded(block.site)) {
            count_unrecorded(block, 1);
            return;
        }
        format::Counters& changes = change(block, 1);
        changes[format::Counter::allocated_bytes] += static_cast<std::int64_t>(block.bytes);
        changes[format::Counter::allocated_blocks] += static_cast<std::int64_t>(block.count);
        raise_whole_peak();
    }

    /// Call `mark_peak` first if `is_at_new_peak`.
    void remove(const Block& block, bool temporary) {
        if (!is_recorded(block.site)) {
            count_unrecorded(block, -1);
            return;
        }
        change(block, -1)[format::Counter::temporary_blocks] +=
            temporary && !sites_.is_inherited(block.site) ? 1 : 0;
        if (index_of(block.stamp) < epoch) {
            count_age(block);
        }
    }

    /// For a new block. A host keeps it with the block's site.
    Stamp stamp_for(SiteId site, format::CallerTag caller = {}) const {
        return Stamp{is_recorded(site) ? epoch : static_cast<std::uint32_t>(caller)};
    }

    /// Changes what a live block is charged, as when a pool hands out part of it.
    void adjust(SiteId site, std::int64_t bytes);

    /// Changes the totals of the unrecorded blocks, and nothing else.
    void add_unrecorded(Amount amount) {
        unrecorded.bytes += amount.bytes;
        unrecorded.blocks += amount.blocks;
        if (amount.bytes > 0) {
            raise_whole_peak();
        }
    }

    /// Of equal peaks, the one with more blocks tells more: it shows a pool's users, not its arena.
    bool is_at_new_peak() const {
        return own.bytes >= marked_peak_.bytes &&
               (own.bytes > marked_peak_.bytes || own.blocks > marked_peak_.blocks);
    }
    std::int64_t peak_bytes() const { return std::max(own.bytes, marked_peak_.bytes); }
    /// The peak of the recorded, unrecorded and inherited blocks together.
    std::int64_t whole_peak_bytes() const { return whole_peak_bytes_; }
    void mark_peak() {
        marked_peak_ = own;
        ledger.mark_peak();
    }

    /// For a forked child, once `Sites::inherit_all` has been called.
    void inherit_all();

    Amount own;
    std::int64_t extra_bytes = 0;
    std::int64_t inherited_bytes = 0;
    Amount unrecorded;
    Ledger ledger;
    /// Nothing is tallied during the set-up, where it would tell nothing and cost time.
    bool keeps_tallies = false;
    Frees frees;
    /// The number of requested and timed snapshots so far.
    std::uint32_t epoch = 0;

private:
    void raise_whole_peak() {
        whole_peak_bytes_ =
            std::max(whole_peak_bytes_, own.bytes + inherited_bytes + unrecorded.bytes);
    }

    format::Counters& change(const Block& block, std::int64_t sign) {
        Amount amount{sign * static_cast<std::int64_t>(block.bytes),
                      sign * static_cast<std::int64_t>(block.count)};
        if (sites_.is_inherited(block.site)) [[unlikely]] {
            inherited_bytes += amount.bytes;
        } else {
            own.bytes += amount.bytes;
            own.blocks += amount.blocks;
            extra_bytes += sign * static_cast<std::int64_t>(block.extra_bytes);
        }
        format::Counters& changes = ledger.changes_of(block.site);
        changes[format::Counter::live_bytes] += amount.bytes;
        changes[format::Counter::live_blocks] += amount.blocks;
        return changes;
    }

    void count_unrecorded(const Block& block, std::int64_t sign) {
        if (block.site != SiteId::unrecorded) {
            return;
        }
        add_unrecorded({sign * static_cast<std::int64_t>(block.bytes),
                        sign * static_cast<std::int64_t>(block.count)});
        if (keeps_tallies) {
            tally(block, sign);
        }
    }

    void tally(const Block& block, std::int64_t sign);
    void count_age(const Block& block);

    const Sites& sites_;
    Amount marked_peak_;
    std::int64_t whole_peak_bytes_ = 0;
};

}  // namespace heapscope::recorder
