#pragma once

#include "heapscope/recorder/accounts/frees.h"
#include "heapscope/recorder/accounts/site_changes.h"

namespace heapscope::recorder {

/// A block, or a run of pages, as the accounts see it.
struct Block {
    SiteId site = SiteId::none;
    Stamp stamp{};
    std::uint64_t bytes = 0;
    /// The allocator's overhead: `--heap-admin`, and the padding for alignment.
    std::uint64_t extra_bytes = 0;
    std::uint64_t count = 1;
};

/// Own blocks are the recorded ones that were not inherited through `fork`.
enum class Total : std::uint8_t {
    whole_bytes,  ///< of the own, inherited and unrecorded blocks
    own_bytes,
    own_and_extra_bytes,
    own_blocks,
    inherited_bytes,
    unrecorded_blocks,
    count,
};

using Totals = format::Fields<Total>;

/// The totals for which the profile reports a peak, and a bound on how far that may be too low.
inline constexpr std::array totals_with_slack{Total::whole_bytes, Total::own_bytes};

/// Adds up allocations and frees. The process has one ledger, and in native mode so has each
/// thread, for what it has done since the last merge.
class Ledger {
public:
    /// The settings that all ledgers of a process share. They change only during a merge.
    struct Basis {
        /// The number of requested and timed snapshots so far.
        std::uint32_t epoch = 0;
        std::uint32_t inherited_sites = 0;
        /// Unrecorded blocks are tallied by size and caller only once recording has started. Before
        /// that, the tallies would be useless and slow.
        bool keeps_tallies = false;
    };

    bool is_own(SiteId site) const {
        return is_recorded(site) && index_of(site) >= basis.inherited_sites;
    }

    /// Returns the stamp for a new block. The host stores it beside the block's site.
    Stamp stamp_for(SiteId site, format::CallerTag caller = {}) const {
        return Stamp{is_recorded(site) ? basis.epoch : static_cast<std::uint32_t>(caller)};
    }

    void add(const Block& block) {
        if (is_recorded(block.site)) {
            add(block, changes.of(block.site));
        } else {
            count_unrecorded(block, 1);
        }
    }

    void remove(const Block& block, bool temporary) {
        if (!is_recorded(block.site)) {
            count_unrecorded(block, -1);
            return;
        }
        remove(block, temporary, changes.of(block.site));
        if (is_older(block)) {
            count_age(block);
        }
    }

    // Fast paths for an own block whose site already has an entry. If one returns false, it has
    // counted nothing.

    bool try_add(const Block& block) {
        format::Counters* counters = own_counters(block.site);
        if (counters != nullptr) [[likely]] {
            add(block, *counters);
        }
        return counters != nullptr;
    }

    bool try_remove(const Block& block, bool temporary) {
        format::Counters* counters = is_older(block) ? nullptr : own_counters(block.site);
        if (counters != nullptr) [[likely]] {
            remove(block, temporary, *counters);
        }
        return counters != nullptr;
    }

    /// Changes what a live block is charged, as when a pool hands out part of it.
    void adjust(SiteId site, std::int64_t bytes);

    /// Changes the totals, and keeps no tally.
    void add_unrecorded(std::int64_t bytes, std::int64_t blocks) {
        totals[Total::whole_bytes] += bytes;
        totals[Total::unrecorded_blocks] += blocks;
    }

    Totals totals;
    Basis basis;
    SiteChanges changes;
    Frees frees;

private:
    bool is_older(const Block& block) const { return index_of(block.stamp) < basis.epoch; }

    format::Counters* own_counters(SiteId site) {
        return is_own(site) ? changes.try_of(site) : nullptr;
    }

    void add(const Block& block, format::Counters& counters) {
        change(block, 1, counters);
        counters[format::Counter::allocated_bytes] += static_cast<std::int64_t>(block.bytes);
        counters[format::Counter::allocated_blocks] += static_cast<std::int64_t>(block.count);
    }

    void remove(const Block& block, bool temporary, format::Counters& counters) {
        change(block, -1, counters);
        counters[format::Counter::temporary_blocks] += temporary && is_own(block.site) ? 1 : 0;
    }

    void change(const Block& block, std::int64_t sign, format::Counters& counters) {
        const std::int64_t bytes = sign * static_cast<std::int64_t>(block.bytes);
        const std::int64_t blocks = sign * static_cast<std::int64_t>(block.count);
        totals[Total::whole_bytes] += bytes;
        if (is_own(block.site)) [[likely]] {
            totals[Total::own_bytes] += bytes;
            totals[Total::own_and_extra_bytes] +=
                bytes + sign * static_cast<std::int64_t>(block.extra_bytes);
            totals[Total::own_blocks] += blocks;
        } else {
            totals[Total::inherited_bytes] += bytes;
        }
        counters[format::Counter::live_bytes] += bytes;
        counters[format::Counter::live_blocks] += blocks;
    }

    void count_unrecorded(const Block& block, std::int64_t sign) {
        // A block from before an attach was never added to the totals, so it is only tallied.
        if (block.site == SiteId::unrecorded) {
            add_unrecorded(sign * static_cast<std::int64_t>(block.bytes),
                           sign * static_cast<std::int64_t>(block.count));
        }
        if (basis.keeps_tallies) {
            tally(block, sign);
        }
    }

    // These take the block by value, so that the caller's copy can stay in registers.
    void tally(Block block, std::int64_t sign);
    void count_age(Block block);
};

}  // namespace heapscope::recorder
