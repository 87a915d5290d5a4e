#pragma once

#include <atomic>

#include "heapscope/recorder/accounts/limits.h"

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
    /// If not 0, the room includes a margin, and a new high point after this time ends that.
    std::uint64_t margin_until_ns = 0;

    /// For each of the `levels`, the room that no thread has drawn.
    alignas(64) std::array<std::atomic<std::int64_t>, levels.size()> pool{};
};

/// One thread's events since the last merge, and its share of the room below the peaks.
class ThreadLedger {
public:
    /// Where the thread's part of the whole heap was highest, and when. It is followed only while
    /// there is a margin.
    struct HighPoint {
        static constexpr std::uint64_t never = UINT64_MAX;

        Totals totals{};
        std::uint64_t reached_ns = 0;
        std::uint64_t left_ns = never;
    };

    explicit ThreadLedger(Commons& commons) : commons_(commons) { clear(); }

    /// Call before an event. If true, the event is for the recorder itself, after a merge.
    bool is_snapshot_due(const Block& block) {
        return ledger_.is_own(block.site) && --events_to_next_look_ < 0 && look_at_clock();
    }

    // The events. If one returns false, call `renew_share` before the next.

    bool add(const Block& block) {
        ledger_.add(block);
        pass_time(block);
        return is_below_limits();
    }

    bool remove(const Block& block, bool temporary) {
        ledger_.remove(block, temporary);
        pass_time(block);
        return is_above_limits();
    }

    bool replace(const Block& before, const Block& after, bool temporary);

    /// See `Recorder::count_before_start`.
    bool count_before_start(std::int64_t bytes, std::int64_t sign) {
        ledger_.add_unrecorded(sign * bytes, sign);
        return sign > 0 ? is_below_limit(Total::whole_bytes) : is_above_limit(Total::whole_bytes);
    }

    /// Draws room from the pool, or gives some back. If false, no thread may free a block until
    /// the ledgers have been merged.
    bool renew_share();

    /// Call after a merge.
    void clear();
    /// Call when the commons have changed.
    void take_basis() { ledger_.basis = commons_.limits.basis; }

    const Ledger& ledger() const { return ledger_; }
    const HighPoint& high_point() const { return high_; }
    bool is_used() const { return is_used_; }
    /// What its events add to a time in bytes.
    std::uint64_t moved_bytes() const { return moved_bytes_; }
    std::uint32_t renewals() const { return renewals_; }

private:
    /// The range of one level that the thread need not tell the pool of.
    struct Share {
        std::int64_t floor = 1;
        std::int64_t ceiling = 0;
    };

    bool is_below_limit(Total level) const { return ledger_.totals[level] <= upper_[level]; }
    bool is_above_limit(Total level) const { return ledger_.totals[level] >= lower_[level]; }
    bool is_below_limits() const {
        return is_below_limit(levels[0]) && is_below_limit(levels[1]) && is_below_limit(levels[2]);
    }
    bool is_above_limits() const {
        return is_above_limit(levels[0]) && is_above_limit(levels[1]) && is_above_limit(levels[2]);
    }

    void pass_time(const Block& block) {
        if (ledger_.is_own(block.site) || !ledger_.basis.keeps_tallies) {
            moved_bytes_ += block.bytes + block.extra_bytes;
        }
    }

    bool look_at_clock();
    bool trade_with_pool(std::size_t level);
    bool follow_high_point();
    void set_limits();

    /// An event that takes a level beyond these calls for `renew_share`.
    Totals upper_;
    Totals lower_;
    std::int32_t events_to_next_look_ = 0;
    std::uint64_t moved_bytes_ = 0;
    Ledger ledger_;

    Commons& commons_;
    bool is_used_ = false;
    std::array<Share, levels.size()> shares_;
    std::uint32_t renewals_ = 0;
    HighPoint high_;
    std::uint32_t quick_returns_ = 0;
    std::uint64_t last_look_us_ = 0;
    std::int32_t looks_in_tick_ = 0;
};

}  // namespace heapscope::recorder
