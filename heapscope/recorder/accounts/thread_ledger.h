#pragma once

#include <atomic>

#include "heapscope/recorder/accounts/limits.h"
#include "heapscope/recorder/clock_stride.h"

namespace heapscope::recorder {

/// What the threads have in common between two merges; see `merger.h`.
struct Commons {
    using Clock = std::uint64_t (*)();

    Limits limits;
    Clock coarse_us = nullptr;
    /// It must never run backwards from one processor to another.
    Clock precise_ns = nullptr;
    /// The number of threads that have allocated or freed lately.
    std::int64_t threads = 1;
    /// If this is not 0, the pool includes a margin. A new high point after this time causes a
    /// merge, which reconsiders the margin.
    std::uint64_t margin_until_ns = 0;
    /// While this is false, a thread that draws on the pool too often asks for a merge, to get a
    /// wider margin.
    bool has_widest_margin = false;

    /// For each of the `levels`, the room that no thread has drawn.
    alignas(64) std::array<std::atomic<std::int64_t>, levels.size()> pool{};
};

/// One thread's events since the last merge, and its share of the room below the peaks.
class ThreadLedger {
public:
    /// Where the thread's part of the heap was highest, and when. It is followed only while there
    /// is a margin.
    struct HighPoint {
        static constexpr std::uint64_t never = UINT64_MAX;

        Totals totals{};
        std::uint64_t reached_ns = 0;
        std::uint64_t left_ns = never;
    };

    explicit ThreadLedger(Commons& commons) : commons_(commons) { clear(); }

    /// Call this before an event. If it returns true, merge, and then report the event to the
    /// recorder itself.
    bool is_snapshot_due(const Block& block) {
        return ledger_.is_own(block.site) && !stride_.skip(block.bytes) && read_clock();
    }

    // The events. If one returns false, call `renew_share` before the next.

    bool add(const Block& block) {
        ledger_.add(block);
        pass_time(block);
        return is_within_limits_after({}, 1);
    }

    bool remove(const Block& block, bool temporary) {
        ledger_.remove(block, temporary);
        pass_time(block);
        return is_within_limits_after({}, -1);
    }

    bool replace(const Block& before, const Block& after, bool temporary);

    // Fast paths that only update counters. They cannot be used if time is measured in bytes. If
    // one returns false, it has counted nothing.

    bool try_add(const Block& block) {
        return is_within_limits_after(block, 1) && stride_.skip(block.bytes) &&
               ledger_.try_add(block);
    }

    bool try_remove(const Block& block, bool temporary) {
        return is_within_limits_after(block, -1) && stride_.skip(block.bytes) &&
               ledger_.try_remove(block, temporary);
    }

    /// See `Recorder::count_before_start`.
    bool try_count_before_start(std::int64_t bytes, std::int64_t sign) {
        const bool is_within = is_within_limit_after(Total::whole_bytes, bytes, sign);
        if (is_within) [[likely]] {
            ledger_.add_unrecorded(sign * bytes, sign);
        }
        return is_within;
    }

    /// Draws room from the pool, or gives some back. If it returns false, no thread may free a
    /// block until the ledgers have been merged.
    bool renew_share();

    /// Call after a merge.
    void clear();
    /// Call when the commons have changed.
    void take_basis() { ledger_.basis = commons_.limits.basis; }

    const Ledger& ledger() const { return ledger_; }
    const HighPoint& high_point() const { return high_; }
    /// The highest values of its `totals_with_slack`. They are tracked only while there is a
    /// margin.
    const Totals& highest() const { return highest_; }
    /// The time of its first event. This too is set only while there is a margin.
    std::uint64_t began_ns() const { return began_ns_; }
    bool is_used() const { return is_used_; }
    /// How far its events advance the clock if time is measured in bytes.
    std::uint64_t moved_bytes() const { return moved_bytes_; }
    std::uint32_t renewals() const { return renewals_; }

private:
    /// The range within which one level may move without touching the pool.
    struct Share {
        std::int64_t floor = 1;
        std::int64_t ceiling = 0;
    };

    bool is_within_limit_after(Total level, std::int64_t bytes, std::int64_t sign) const {
        const std::int64_t total = ledger_.totals[level] + sign * bytes;
        return sign > 0 ? total <= upper_[level] : total >= lower_[level];
    }

    /// Checks the allocation (`sign` is 1) or the free (-1) of an own block.
    bool is_within_limits_after(const Block& block, std::int64_t sign) const {
        const auto bytes = static_cast<std::int64_t>(block.bytes);
        const auto extra_bytes = static_cast<std::int64_t>(block.extra_bytes);
        return is_within_limit_after(Total::whole_bytes, bytes, sign) &&
               is_within_limit_after(Total::own_bytes, bytes, sign) &&
               is_within_limit_after(Total::own_and_extra_bytes, bytes + extra_bytes, sign);
    }

    void pass_time(const Block& block) {
        if (ledger_.is_own(block.site) || !ledger_.basis.keeps_tallies) {
            moved_bytes_ += block.bytes + block.extra_bytes;
        }
    }

    bool read_clock();
    bool rebalance_share(std::size_t level);
    /// The level whose high point is tracked: the whole heap until recording starts, and then the
    /// own bytes, since only their peak has stacks.
    Total followed() const {
        return ledger_.basis.keeps_tallies ? Total::own_bytes : Total::whole_bytes;
    }
    bool follow_high_point();
    void set_limits();

    /// An event that takes a level beyond these calls for `renew_share`.
    Totals upper_;
    Totals lower_;
    ClockStride stride_;
    std::uint64_t moved_bytes_ = 0;
    Ledger ledger_;

    Commons& commons_;
    bool is_used_ = false;
    std::array<Share, levels.size()> shares_;
    std::uint32_t renewals_ = 0;
    HighPoint high_;
    Totals highest_{};
    std::uint64_t began_ns_ = 0;
    std::uint32_t quick_returns_ = 0;
};

}  // namespace heapscope::recorder
