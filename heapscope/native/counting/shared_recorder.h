// Makes the recorder safe for many threads at once.
//
// An event takes no lock. The thread sets a flag of its own, reads the *gate*, counts, and clears
// the flag. The gate tells it where to count:
//
//     the address of a thread   That thread, the *owner*, is the only one with events. It calls
//                               the recorder directly, so one thread is recorded as under Valgrind.
//     open                      Each thread counts in its ledger; see `accounts/merger.h`.
//     open and full             The same, but a free must merge first.
//     closed                    Someone has the accounts. The thread waits for their mutex.
//
// Whoever needs the accounts closes the gate and waits for the flags. That is Dekker's algorithm,
// with `membarrier` in place of a fence in every event. Without that system call the gate stays
// closed, and every event takes the mutex.
//
// Files are written after the accounts have been released, by whichever thread finds them free.
#pragma once

#include <pthread.h>

#include "heapscope/native/context.h"
#include "heapscope/native/system.h"
#include "heapscope/recorder/accounts/merger.h"

namespace heapscope::native {

/// The parts of the recorder, in the order of locking. The files include the descriptors.
enum class Parts : std::uint8_t { files = 1, tables = 2, tables_and_accounts = 6, all = 7 };

class SharedRecorder {
public:
    /// The state for one thread. A later thread may reuse it.
    struct Member {
        explicit Member(SharedRecorder& shared) : ledger(shared.commons()) {}

        /// A signal handler must treat this like a lock that its thread holds.
        std::atomic<bool> is_in_event = false;
        recorder::ThreadLedger ledger;
    };

    /// Marks a thread as being in an event. Whoever wants the accounts waits until it ends.
    class InEvent {
    public:
        explicit InEvent(Member& counting) : member(counting) {
            // Relaxed, because `close_gate` supplies the fence between this and reading the gate.
            member.is_in_event.store(true, std::memory_order_relaxed);
            std::atomic_signal_fence(std::memory_order_seq_cst);
        }
        ~InEvent() {
            // Release, so that a merge that sees the flag clear also sees the event.
            member.is_in_event.store(false, std::memory_order_release);
            catch_up_if_due();
        }
        InEvent(const InEvent&) = delete;
        InEvent& operator=(const InEvent&) = delete;

        Member& member;
    };

    /// `precise_ns` is the clock for the high points and the merge budget; see `accounts/merger.h`.
    SharedRecorder(const protocol::Options& options, const recorder::Program& program,
                   recorder::Commons::Clock precise_ns = monotonic_ns);

    /// Once there are members, the caller must lock the parts that it uses.
    recorder::Recorder& recorder() { return recorder_; }

    recorder::Commons& commons() { return merger_->commons(); }

    /// Call before a member's first event. It must stay for as long as this object.
    void enrol(Member& member);

    // The events. A new recorded block gets its stamp here, so that no snapshot can end its epoch
    // before it is counted.

    [[gnu::always_inline]] recorder::Stamp allocated(Member& member, recorder::Block block) {
        return count(member, Allocation{block});
    }

    [[gnu::always_inline]] void freed(Member& member, recorder::Block block, bool temporary) {
        count(member, Release{block, temporary});
    }

    recorder::Stamp reallocated(Member& member, const recorder::Block& before,
                                const recorder::Block& after, bool temporary);

    // Fast versions for events that only add to counters, and only if time is not measured in
    // bytes. If they return false, the event has not been counted.

    [[gnu::always_inline]] bool try_allocated(const InEvent& event, recorder::Block& block) {
        const std::uintptr_t gate = read_gate();
        if (gate == address_of(event.member)) {
            block.stamp = recorder_.accounts().stamp_for(block.site);
            return recorder_.try_allocated(block);
        }
        if ((gate & ~full) != open) [[unlikely]] {
            return false;
        }
        block.stamp = event.member.ledger.ledger().stamp_for(block.site);
        return event.member.ledger.try_add(block);
    }

    [[gnu::always_inline]] bool try_freed(const InEvent& event, recorder::Block block,
                                          bool temporary) {
        const std::uintptr_t gate = read_gate();
        return gate == address_of(event.member)
                   ? recorder_.try_freed(block, temporary)
                   : gate == open && event.member.ledger.try_remove(block, temporary);
    }

    /// See `Recorder::count_before_start`.
    [[gnu::always_inline]] bool try_count_before_start(const InEvent& event, std::int64_t bytes,
                                                       std::int64_t sign) {
        const std::uintptr_t gate = read_gate();
        if ((sign > 0 ? gate & ~full : gate) == (open | before_start)) {
            return event.member.ledger.try_count_before_start(bytes, sign);
        }
        if (gate != address_of(event.member) + before_start) [[unlikely]] {
            return false;
        }
        recorder_.count_before_start(bytes, sign);
        return true;
    }

    /// Whether the calling thread, whose member is `self`, holds something that others may wait
    /// for.
    static bool holds_lock(const Member* self) {
        return this_thread.held_locks != 0 || (self != nullptr && self->is_in_event);
    }

    /// Locking the accounts merges all ledgers into them. `self` is the caller's member, or null.
    void lock(Parts parts, const Member* self);
    bool try_lock_files();
    /// Gives up after a few seconds, because the process may be ending in a signal handler and must
    /// not hang.
    bool try_lock_all_for_a_while(const Member* self);
    /// Whether the locks that a new site and a new member need become free before the deadline.
    bool can_add_sites(const Member* self, const timespec& deadline);
    /// Unless `parts` is the tables alone, it ends with `write_if_free`.
    void unlock(Parts parts);
    /// Writes what is queued, or leaves that to the thread that has the files.
    void write_if_free();

    /// Call in a forked child, with all parts locked.
    void forget_members();

    /// For a signal handler that can take no lock. With several threads, it is as of the last
    /// merge.
    std::int64_t recent_own_bytes(const Member& self) const;

private:
    // The gate's flags. They fit into the low bits of a member's address.
    static constexpr std::uintptr_t closed = 0;
    static constexpr std::uintptr_t open = 1;
    static constexpr std::uintptr_t full = 2;
    static constexpr std::uintptr_t before_start = 4;
    static_assert(alignof(Member) > before_start);

    // Each kind of event says which of the gate's flags send it to the slow path, and how it is
    // counted in the recorder and in a ledger.

    struct Allocation {
        recorder::Block block;

        static std::uintptr_t stopped_by(const recorder::Ledger& /*ledger*/) { return 0; }
        void stamp(const recorder::Ledger& ledger) {
            block.stamp = ledger.stamp_for(block.site, format::CallerTag{index_of(block.stamp)});
        }
        void count_in(recorder::Recorder& recorder) const { recorder.allocated(block); }
        bool count_in(recorder::ThreadLedger& ledger) const { return ledger.add(block); }
    };

    struct Release {
        recorder::Block block;
        bool temporary;

        static std::uintptr_t stopped_by(const recorder::Ledger& /*ledger*/) { return full; }
        static void stamp(const recorder::Ledger& /*ledger*/) {}
        void count_in(recorder::Recorder& recorder) const { recorder.freed(block, temporary); }
        bool count_in(recorder::ThreadLedger& ledger) const {
            return ledger.remove(block, temporary);
        }
    };

    struct Resize;

    enum class Counted : std::uint8_t { no, in_ledger, in_recorder };

    /// Acquire, so that the event sees what the last merge wrote before it opened the gate.
    [[gnu::always_inline]] std::uintptr_t read_gate() const {
        return gate_.load(std::memory_order_acquire);
    }

    static std::uintptr_t address_of(const Member& member) {
        return reinterpret_cast<std::uintptr_t>(&member);
    }

    template <typename Event>
    [[gnu::always_inline]] recorder::Stamp count(Member& member, Event event) {
        const Counted counted = try_count(member, event);
        if (counted == Counted::no) [[unlikely]] {
            return count_slowly(member, event);
        }
        if (counted == Counted::in_recorder && recorder_.has_queued_output()) [[unlikely]] {
            write_if_free();
        }
        return event.block.stamp;
    }

    template <typename Event>
    [[gnu::always_inline]] Counted try_count(Member& member, Event& event) {
        const InEvent in_event(member);
        const std::uintptr_t gate = read_gate();
        if ((gate & ~before_start) == address_of(member)) {
            event.stamp(recorder_.accounts().ledger);
            event.count_in(recorder_);
            return Counted::in_recorder;
        }
        recorder::ThreadLedger& own = member.ledger;
        if ((gate & open) == 0 || (gate & event.stopped_by(own.ledger())) != 0 ||
            own.is_snapshot_due(event.block)) [[unlikely]] {
            return Counted::no;
        }
        event.stamp(own.ledger());
        if (!event.count_in(own)) [[unlikely]] {
            renew_share(member);
        }
        return Counted::in_ledger;
    }

    template <typename Event>
    recorder::Stamp count_slowly(Member& member, Event event);
    void renew_share(Member& member);

    bool try_lock_accounts(const Member* self, std::uint64_t timeout_ns);

    /// These need the accounts' mutex.
    bool close_gate(const Member* self, std::uint64_t timeout_ns);
    void merge_for_event(Member& member);
    void open_gate();

    alignas(64) std::atomic<std::uintptr_t> gate_ = closed;
    std::atomic<bool> has_barrier_ = false;

    alignas(64) pthread_mutex_t files_ = PTHREAD_MUTEX_INITIALIZER;
    alignas(64) pthread_mutex_t tables_ = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
    alignas(64) pthread_mutex_t accounts_ = PTHREAD_MUTEX_INITIALIZER;

    alignas(64) Vector<const Member*> members_;
    const Member* owner_ = nullptr;
    /// How many merges in a row have found only the merging thread's events.
    std::uint32_t lone_merges_ = 0;
    bool was_full_ = false;
    std::atomic<std::int64_t> merged_own_bytes_ = 0;

    recorder::Commons::Clock precise_ns_;
    recorder::Recorder recorder_;
    /// Made anew in a forked child.
    std::optional<recorder::Merger> merger_;
};

}  // namespace heapscope::native
