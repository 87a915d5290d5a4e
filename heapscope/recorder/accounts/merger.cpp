#include "heapscope/recorder/accounts/merger.h"

namespace heapscope::recorder {
namespace {

using HighPoint = ThreadLedger::HighPoint;

constexpr std::uint64_t lately_ns = 1'000'000'000;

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
    recorder_.note_merge(moved_bytes, renewals);
    const bool have_met = have_met_at_high_points();
    const auto add_each = [this](auto add, bool then_fell) {
        recorder_.merge(
            [&](Ledger& to) {
                for (const ThreadLedger* thread : used_) {
                    add(*thread, to);
                }
            },
            then_fell);
    };
    if (have_met) {
        add_each(add_until_high_point, true);
    }
    add_each([=](const ThreadLedger& thread, Ledger& to) { add_rest(thread, have_met, to); },
             false);
    for (ThreadLedger* thread : used_) {
        thread->clear();
    }
    return used_.size();
}

/// Whether all threads were at their high points at one time, which is over.
bool Merger::have_met_at_high_points() const {
    std::uint64_t last_arrival_ns = 0;
    std::uint64_t first_departure_ns = HighPoint::never;
    for (const ThreadLedger* thread : used_) {
        last_arrival_ns = std::max(last_arrival_ns, thread->high_point().reached_ns);
        first_departure_ns = std::min(first_departure_ns, thread->high_point().left_ns);
    }
    return last_arrival_ns < first_departure_ns && first_departure_ns != HighPoint::never;
}

bool Merger::restart(bool ran_out) {
    const std::uint64_t now_ns = commons_.precise_ns();
    const Limits& limits = commons_.limits = recorder_.limits();
    std::int64_t threads = 0;
    for (const Member& member : members_) {
        member.thread->take_basis();
        threads += member.last_used_ns != 0 && now_ns - member.last_used_ns < lately_ns ? 1 : 0;
    }
    commons_.threads = std::max<std::int64_t>(threads, 1);

    const bool is_exact = can_afford_exact_peak(ran_out, now_ns);
    bool has_room = true;
    for (std::size_t level = 0; level < levels.size(); ++level) {
        const std::int64_t room = limits.room[levels[level]];
        const std::int64_t margin = std::max(commons_.threads * margin_bytes_per_thread,
                                             recorder_.accounts().total(levels[level]) / 1024);
        commons_.pool[level] = is_exact ? room : room + margin;
        has_room = has_room && room >= 0;
    }
    return has_room;
}

bool Merger::can_afford_exact_peak(bool ran_out, std::uint64_t now_ns) {
    const std::uint64_t price_ns =
        std::min(static_cast<std::uint64_t>(commons_.threads) * price_per_thread_ns, budget_ns / 4);
    budget_full_ns_ = std::max(budget_full_ns_, now_ns) + (ran_out ? price_ns : 0);
    // The merges that a margin could not avoid leave no debt.
    budget_full_ns_ = std::min(budget_full_ns_, now_ns + budget_ns);
    const std::uint64_t affordable_ns = budget_full_ns_ + price_ns;
    const bool can_afford = affordable_ns <= now_ns + budget_ns;
    commons_.margin_until_ns = can_afford ? 0 : affordable_ns - budget_ns;
    return can_afford;
}

}  // namespace heapscope::recorder
