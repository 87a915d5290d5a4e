#include "heapscope/recorder/accounts/merger.h"

namespace heapscope::recorder {
namespace {

using HighPoint = ThreadLedger::HighPoint;

constexpr std::uint64_t recent_ns = 1'000'000'000;

// A merge takes some microseconds for each thread. In the long run the budget allows one for each
// millisecond and thread, and it holds a second's worth.
constexpr std::uint64_t price_per_thread_ns = 1'000'000;
constexpr std::uint64_t budget_ns = 1'000'000'000;

void add_until_high_point(const ThreadLedger& thread, Ledger& to) {
    const SiteChanges& changes = thread.ledger().changes;
    to.totals += thread.high_point().totals;
    for (const SiteChanges::Change& change : changes.all()) {
        to.changes.of(change.site) += changes.until_peak(change);
    }
}

void add_rest(const ThreadLedger& thread, bool after_high_point, Ledger& to) {
    const Ledger& from = thread.ledger();
    to.totals += after_high_point ? from.totals - thread.high_point().totals : from.totals;
    for (const SiteChanges::Change& change : from.changes.all()) {
        to.changes.of(change.site) +=
            after_high_point ? change.total - from.changes.until_peak(change) : change.total;
    }
    to.frees.add(from.frees);
}

}  // namespace

Merger::Merger(Recorder& recorder, Commons::Clock precise_ns) : recorder_(recorder) {
    commons_.coarse_us = recorder.program().coarse_monotonic_us;
    commons_.precise_ns = precise_ns;
}

void Merger::add_thread(ThreadLedger& thread) {
    thread.take_basis();
    members_.push_back({&thread, 0});
}

std::size_t Merger::merge() {
    const std::uint64_t now_ns = commons_.precise_ns();
    std::uint64_t moved_bytes = 0;
    std::uint64_t renewals = 0;
    used_.clear();
    for (Member& member : members_) {
        if (member.thread->is_used()) {
            member.last_used_ns = now_ns;
            moved_bytes += member.thread->moved_bytes();
            renewals += member.thread->renewals();
            used_.push_back(member.thread);
        }
    }
    if (used_.empty()) {
        return 0;
    }
    recorder_.note_merge(possible_rise(), moved_bytes, renewals);
    const std::optional<std::uint64_t> first_left_ns = end_of_common_high_point();
    const auto was_at_high_point = [=](const ThreadLedger& thread) {
        return first_left_ns && thread.began_ns() <= *first_left_ns;
    };
    const auto add_each = [this](auto add, bool then_fell) {
        recorder_.merge(
            [&](Ledger& to) {
                for (const ThreadLedger* thread : used_) {
                    add(*thread, to);
                }
            },
            then_fell);
    };
    if (first_left_ns) {
        const auto add = [=](const ThreadLedger& thread, Ledger& to) {
            if (was_at_high_point(thread)) {
                add_until_high_point(thread, to);
            }
        };
        add_each(add, true);
    }
    add_each([=](const ThreadLedger& thread,
                 Ledger& to) { add_rest(thread, was_at_high_point(thread), to); },
             false);
    for (ThreadLedger* thread : used_) {
        thread->clear();
    }
    return used_.size();
}

/// Returns the time at which the first thread left its high point, provided that every other thread
/// was then at its own or had not begun. The sum of the high points is then a state that the heap
/// really had.
std::optional<std::uint64_t> Merger::end_of_common_high_point() const {
    std::uint64_t first_left_ns = HighPoint::never;
    for (const ThreadLedger* thread : used_) {
        first_left_ns = std::min(first_left_ns, thread->high_point().left_ns);
    }
    const bool coincide = std::ranges::all_of(used_, [=](const ThreadLedger* thread) {
        return thread->high_point().reached_ns < first_left_ns ||
               thread->began_ns() > first_left_ns;
    });
    return coincide && first_left_ns != HighPoint::never ? std::optional(first_left_ns)
                                                         : std::nullopt;
}

// The rise is capped at what the pool held. Once that is used up no thread frees, so the merge
// itself sees the highest point.
Totals Merger::possible_rise() const {
    Totals rise{};
    for (const ThreadLedger* thread : used_) {
        rise += thread->highest();
    }
    for (const Total level : levels) {
        rise[level] = std::min(rise[level], granted_[level]);
    }
    return rise;
}

bool Merger::restart(bool ran_out) {
    const std::uint64_t now_ns = commons_.precise_ns();
    const Limits& limits = commons_.limits = recorder_.limits();
    std::int64_t threads = 0;
    for (const Member& member : members_) {
        member.thread->take_basis();
        threads += member.last_used_ns != 0 && now_ns - member.last_used_ns < recent_ns ? 1 : 0;
    }
    commons_.threads = std::max<std::int64_t>(threads, 1);

    const std::optional<int> halvings = margin_halvings(ran_out, now_ns);
    commons_.has_widest_margin = halvings == 0;
    bool has_room = true;
    for (std::size_t level = 0; level < levels.size(); ++level) {
        const std::int64_t room = limits.room[levels[level]];
        const std::int64_t widest = std::max(commons_.threads * margin_bytes_per_thread,
                                             recorder_.accounts().total(levels[level]) / 1024);
        commons_.pool[level] = granted_[levels[level]] =
            room + (halvings ? widest >> *halvings : 0);
        has_room = has_room && room >= 0;
    }
    return has_room;
}

/// Charges the merge to the budget. Returns how many times the widest margin is to be halved, or
/// nothing if no margin is needed.
std::optional<int> Merger::margin_halvings(bool ran_out, std::uint64_t now_ns) {
    constexpr std::uint64_t widths = 9;
    const std::uint64_t price_ns = std::min(
        static_cast<std::uint64_t>(commons_.threads) * price_per_thread_ns, budget_ns / 64);
    budget_full_ns_ = std::max(budget_full_ns_, now_ns) + (ran_out ? price_ns : 0);
    // The budget never goes below zero, so merges that even the widest margin could not avoid are
    // forgiven.
    budget_full_ns_ = std::min(budget_full_ns_, now_ns + budget_ns);
    const std::uint64_t left_ns = now_ns + budget_ns - budget_full_ns_;
    if (left_ns >= budget_ns / 2) {
        commons_.margin_until_ns = 0;
        return std::nullopt;
    }
    // By then the budget has regained more than the next merge will cost.
    commons_.margin_until_ns = now_ns + 2 * price_ns;
    return static_cast<int>(left_ns * widths / (budget_ns / 2));
}

}  // namespace heapscope::recorder
