// How threads count without waiting for each other, and still find the peak.
//
// Each thread adds its events to a ledger of its own. A *merge* stops them all for a moment and
// adds the ledgers to the recorder's accounts, which gives a consistent cut.
//
// The *room* is the distance from the heap's size at the last merge to its peak so far. It is kept
// in a *pool*, from which each thread draws a *share*. While every thread is within its share, the
// heap is below its peak, and the threads need not communicate. Once the pool is empty, the heap
// may be at a new peak. Allocations go on, but the next free by any thread merges first. So the
// peak is exact.
//
//     peak  ---------------------------------
//           pool
//           share of A    share of B
//     heap  ---------------------------------
//
// Threads that allocate and free right at the peak would merge all the time, so such merges have a
// budget. Once half of it is spent, the pool gets a *margin* on top of the room, which widens as
// the rest is spent. The margin thus settles at the smallest width that keeps merges within the
// budget.
//
// A peak within the margin can be missed. Each thread therefore remembers its *high point* and when
// it was there. If all were at theirs at one time, as at a barrier, that moment is exact too. If
// not, the sum of the high points bounds the miss, and the profile keeps that as the peak's
// *slack*. The peak that is reported is always a state that the heap really had.
#pragma once

#include "heapscope/recorder/accounts/thread_ledger.h"
#include "heapscope/recorder/recorder.h"

namespace heapscope::recorder {

/// The widest margin is this for each thread that has allocated or freed in the last second, or
/// 1/1024 of the heap if that is more.
inline constexpr std::int64_t margin_bytes_per_thread = 60 << 10;

/// Call its functions only while no thread is in an event.
class Merger {
public:
    Merger(Recorder& recorder, Commons::Clock precise_ns);

    Commons& commons() { return commons_; }
    /// The ledger must stay for as long as the merger.
    void add_thread(ThreadLedger& thread);

    /// Moves all ledgers into the accounts. Returns the number of those that had events.
    std::size_t merge();

    /// Refills the pool after a merge. `ran_out` says that an empty pool caused the merge. If it
    /// returns false, the next free must merge first.
    bool restart(bool ran_out);

private:
    struct Member {
        ThreadLedger* thread;
        std::uint64_t last_used_ns;
    };

    std::optional<std::uint64_t> end_of_common_high_point() const;
    Totals possible_rise() const;
    std::optional<int> margin_halvings(bool ran_out, std::uint64_t now_ns);

    Recorder& recorder_;
    Commons commons_;
    Vector<Member> members_;
    /// During a merge, the ledgers that have events.
    Vector<ThreadLedger*> used_;
    /// The pool as it was filled.
    Totals granted_{};
    /// The time at which the budget for merges will be full again.
    std::uint64_t budget_full_ns_ = 0;
};

}  // namespace heapscope::recorder
