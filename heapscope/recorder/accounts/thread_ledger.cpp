#include "heapscope/recorder/accounts/thread_ledger.h"

namespace heapscope::recorder {
namespace {

/// This many renewals cost about as much as a merge, and show that the room is too small to share.
constexpr std::uint32_t most_renewals = 128;

/// A thread that keeps returning to its high point within this time would do little but read the
/// clock. After `most_quick_returns` such returns, only a higher point is noted.
constexpr std::uint64_t quick_return_ns = 1000;
constexpr std::uint32_t most_quick_returns = 32;

}  // namespace

bool ThreadLedger::replace(const Block& before, const Block& after, bool temporary) {
    const std::int64_t earlier = ledger_.totals[Total::own_and_extra_bytes];
    ledger_.remove(before, temporary);
    ledger_.add(after);
    const std::int64_t rise = ledger_.totals[Total::own_and_extra_bytes] - earlier;
    moved_bytes_ += static_cast<std::uint64_t>(std::max(rise, -rise));
    return is_within_limits_after({}, 1) && is_within_limits_after({}, -1);
}

bool ThreadLedger::read_clock() {
    const std::uint64_t now_us = commons_.coarse_us();
    const Limits& limits = commons_.limits;
    const bool is_due = (limits.counts_bytes ? moved_bytes_ : now_us) >= limits.snapshot_deadline;
    if (!is_due) {
        stride_.note_reading(now_us);
    }
    return is_due;
}

bool ThreadLedger::renew_share() {
    bool has_room = commons_.margin_until_ns == 0 || follow_high_point();
    is_used_ = true;
    bool has_rebalanced = false;
    for (std::size_t level = 0; level < levels.size(); ++level) {
        if (const std::int64_t total = ledger_.totals[levels[level]];
            total < shares_[level].floor || total > shares_[level].ceiling) {
            has_room = rebalance_share(level) && has_room;
            has_rebalanced = true;
        }
    }
    renewals_ += has_rebalanced ? 1 : 0;
    if (has_room && (commons_.has_widest_margin || renewals_ < most_renewals)) {
        set_limits();
        return true;
    }
    // The heap can only rise until the merge, which will find its top.
    high_.left_ns = high_.left_ns == HighPoint::never ? high_.reached_ns : high_.left_ns;
    upper_.values.fill(INT64_MAX);
    lower_.values.fill(INT64_MIN);
    return false;
}

// A thread draws a part of the room, and gives back only once it holds twice that. So the threads
// together hold about half of the room.
bool ThreadLedger::rebalance_share(std::size_t level) {
    const std::int64_t total = ledger_.totals[levels[level]];
    Share& share = shares_[level];
    std::atomic<std::int64_t>& pool = commons_.pool[level];
    std::int64_t in_pool = pool.load();
    for (;;) {
        const std::int64_t room = in_pool + share.ceiling - total;
        if (room < 0) {
            return false;
        }
        const std::int64_t part = room / (2 * commons_.threads);
        if (pool.compare_exchange_weak(in_pool, room - part)) {
            share = {total - part, total + part};
            return true;
        }
    }
}

// The clock is read within the call of the allocator, so the times are those of the events.
bool ThreadLedger::follow_high_point() {
    for (const Total level : totals_with_slack) {
        highest_[level] = std::max(highest_[level], ledger_.totals[level]);
    }
    began_ns_ = is_used_ ? began_ns_ : commons_.precise_ns();
    const std::int64_t rise = ledger_.totals[followed()] - high_.totals[followed()];
    const bool was_at_high = high_.left_ns == HighPoint::never;
    if (rise < 0) {
        high_.left_ns = was_at_high ? commons_.precise_ns() : high_.left_ns;
        return true;
    }
    const std::uint64_t now_ns = commons_.precise_ns();
    if (rise == 0 && !was_at_high && now_ns - high_.left_ns < quick_return_ns) {
        ++quick_returns_;
    }
    high_ = {ledger_.totals, now_ns};
    ledger_.changes.mark_peak();
    return rise == 0 || now_ns < commons_.margin_until_ns;
}

void ThreadLedger::set_limits() {
    for (std::size_t level = 0; level < levels.size(); ++level) {
        upper_[levels[level]] = shares_[level].ceiling;
        lower_[levels[level]] = shares_[level].floor;
    }
    if (commons_.margin_until_ns != 0) {
        for (const Total level : totals_with_slack) {
            upper_[level] = std::min(upper_[level], highest_[level]);
        }
        const std::int64_t high = high_.totals[followed()];
        const bool is_at_high = high_.left_ns == HighPoint::never;
        if (is_at_high || quick_returns_ < most_quick_returns) {
            upper_[followed()] = std::min(upper_[followed()], high - 1);
        }
        if (is_at_high) {
            lower_[followed()] = high;
        }
    }
}

void ThreadLedger::clear() {
    // These make the first event renew the share, whatever its size.
    upper_.values.fill(INT64_MIN);
    lower_.values.fill(INT64_MAX);
    stride_.interrupt();
    moved_bytes_ = 0;
    ledger_.totals = {};
    ledger_.changes.clear();
    ledger_.frees.clear();
    is_used_ = false;
    shares_ = {};
    high_ = {};
    highest_ = {};
    began_ns_ = 0;
    renewals_ = quick_returns_ = 0;
}

}  // namespace heapscope::recorder
