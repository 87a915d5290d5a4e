#include "heapscope/native/counting/shared_recorder.h"

#include "heapscope/native/fences.h"

namespace heapscope::native {
namespace {

constexpr std::uint64_t never = UINT64_MAX;
constexpr std::uint64_t second_ns = 1'000'000'000;
constexpr int exit_timeout_seconds = 3;

/// How long to spin before sleeping. It is about the cost of sleeping and being woken, and more
/// than a merge of a few threads takes.
constexpr std::uint64_t spin_ns = 10'000;

/// A thread becomes the owner after this many lone merges. Switching back costs one more merge,
/// which is then a small share.
constexpr std::uint32_t lone_merges_to_become_owner = 8;

bool has(Parts parts, Parts part) {
    return (index_of(parts) & index_of(part)) == index_of(part);
}

/// The number of tries is limited too, because the program may have replaced the clock with one
/// that stands still.
template <typename IsDone>
bool spin_until(IsDone is_done) {
    constexpr int most_tries = 1000;
    if (is_done()) {
        return true;
    }
    const std::uint64_t end_ns = monotonic_ns() + spin_ns;
    for (int tries = 0; tries < most_tries && monotonic_ns() < end_ns; ++tries) {
        if (is_done()) {
            return true;
        }
    }
    return false;
}

/// Takes the mutex for a moment, unless the deadline comes first.
bool becomes_free(pthread_mutex_t& mutex, const timespec& deadline) {
    before_locking();
    const bool is_free =
        pthread_mutex_timedlock(&mutex, &deadline) == 0 && pthread_mutex_unlock(&mutex) == 0;
    after_unlocking();
    return is_free;
}

}  // namespace

struct SharedRecorder::Resize : Allocation {
    recorder::Block before;
    bool temporary;

    std::uintptr_t stopped_by(const recorder::Ledger& ledger) const {
        const bool falls = block.bytes < before.bytes ||
                           (ledger.is_own(before.site) && !ledger.is_own(block.site));
        return falls ? full : 0;
    }
    void count_in(recorder::Recorder& recorder) const {
        recorder.reallocated(before, block, temporary);
    }
    bool count_in(recorder::ThreadLedger& ledger) const {
        return ledger.replace(before, block, temporary);
    }
};

SharedRecorder::SharedRecorder(const protocol::Options& options, const recorder::Program& program,
                               recorder::Commons::Clock precise_ns)
    : precise_ns_(precise_ns), recorder_(options, program) {
    forget_members();
}

void SharedRecorder::forget_members() {
    members_.clear();
    owner_ = nullptr;
    lone_merges_ = 0;
    was_full_ = false;
    merger_.emplace(recorder_, precise_ns_);
    has_barrier_ = enable_fence_of_all_threads();
}

void SharedRecorder::enrol(Member& member) {
    before_locking();
    pthread_mutex_lock(&accounts_);
    members_.push_back(&member);
    merger_->add_thread(member.ledger);
    if (members_.size() == 1) {
        recorder_.defer_writing();
        owner_ = &member;
        open_gate();
    }
    pthread_mutex_unlock(&accounts_);
    after_unlocking();
}

recorder::Stamp SharedRecorder::reallocated(Member& member, const recorder::Block& before,
                                            const recorder::Block& after, bool temporary) {
    return count(member, Resize{{after}, before, temporary});
}

template <typename Event>
[[gnu::noinline]] recorder::Stamp SharedRecorder::count_slowly(Member& member, Event event) {
    before_locking();
    bool is_locked = false;
    const auto count_or_lock = [&] {
        // Trying the mutex would take its cache line from a thread that is merging. The load is
        // relaxed, because `try_count` reads the gate again.
        return gate_.load(std::memory_order_relaxed) != closed &&
               (try_count(member, event) != Counted::no ||
                (is_locked = pthread_mutex_trylock(&accounts_) == 0));
    };
    if (!has_barrier_ || !spin_until(count_or_lock)) {
        is_locked = pthread_mutex_lock(&accounts_) == 0;
    }
    if (is_locked) {
        // Another thread may have merged meanwhile, or finished the files.
        if (try_count(member, event) == Counted::no && !recorder_.is_finished()) {
            merge_for_event(member);
            event.stamp(recorder_.accounts().ledger);
            event.count_in(recorder_);
            open_gate();
        }
        pthread_mutex_unlock(&accounts_);
    }
    write_if_free();
    after_unlocking();
    return event.block.stamp;
}

template recorder::Stamp SharedRecorder::count_slowly(Member&, Allocation);
template recorder::Stamp SharedRecorder::count_slowly(Member&, Release);

[[gnu::noinline]] void SharedRecorder::renew_share(Member& member) {
    if (member.ledger.renew_share()) {
        return;
    }
    // If the gate has been closed meanwhile, the merge is already waiting for this event.
    for (std::uintptr_t gate = gate_.load();
         (gate & (open | full)) == open && !gate_.compare_exchange_weak(gate, gate | full);) {
    }
}

bool SharedRecorder::close_gate(const Member* self, std::uint64_t timeout_ns) {
    const std::uintptr_t earlier = gate_.exchange(closed);
    was_full_ = (earlier & full) != 0;
    if (earlier == closed || members_.empty() || (owner_ != nullptr && owner_ == self)) {
        return true;
    }
    // After the barrier, either a thread sees the closed gate, or we see that it is in an event.
    if (!fence_all_threads()) {
        has_barrier_ = false;
    }
    const std::uint64_t begin_ns = monotonic_ns();
    for (const Member* member : members_) {
        // Acquire, so that the merge sees all that the thread wrote during its last event.
        const auto is_out = [=] { return !member->is_in_event.load(std::memory_order_acquire); };
        // A thread that takes longer is waiting for a processor, perhaps this one.
        for (bool is_done = spin_until(is_out); !is_done; is_done = is_out()) {
            if (monotonic_ns() - begin_ns > timeout_ns) {
                gate_ = earlier;
                return false;
            }
            nap(20);
        }
    }
    return true;
}

void SharedRecorder::merge_for_event(Member& member) {
    // Without `membarrier` the gate never opens, so the ledgers are empty.
    if (gate_ == closed) {
        return;
    }
    close_gate(&member, never);
    const std::size_t own_ledgers = member.ledger.is_used() ? 1 : 0;
    const bool is_alone = merger_->merge() == own_ledgers && owner_ == nullptr;
    lone_merges_ = is_alone ? lone_merges_ + 1 : 0;
    owner_ = lone_merges_ == lone_merges_to_become_owner ? &member : nullptr;
}

void SharedRecorder::open_gate() {
    // Relaxed, because nothing else is read along with this figure.
    merged_own_bytes_.store(recorder_.accounts().own().bytes, std::memory_order_relaxed);
    if (!has_barrier_ || members_.empty() || recorder_.is_finished()) {
        return;
    }
    std::uintptr_t gate = recorder_.has_recorded() ? 0 : before_start;
    if (owner_ != nullptr) {
        gate |= address_of(*owner_);
    } else {
        gate |= merger_->restart(was_full_) ? open : open | full;
    }
    // Release, so that an event that finds the gate open sees the cleared ledgers and the new pool.
    gate_.store(gate, std::memory_order_release);
}

void SharedRecorder::lock(Parts parts, const Member* self) {
    before_locking();
    if (has(parts, Parts::files)) {
        pthread_mutex_lock(&files_);
    }
    if (has(parts, Parts::tables)) {
        pthread_mutex_lock(&tables_);
    }
    // A garbage collector may have suspended a thread in an event, and may need the tables for
    // `mmap` before it resumes that thread. So the tables are released between attempts.
    constexpr std::uint64_t timeout_ns = 100'000'000;
    while (has(parts, Parts::tables_and_accounts) && !try_lock_accounts(self, timeout_ns)) {
        pthread_mutex_unlock(&tables_);
        nap(10'000);
        pthread_mutex_lock(&tables_);
    }
}

bool SharedRecorder::try_lock_accounts(const Member* self, std::uint64_t timeout_ns) {
    if (pthread_mutex_trylock(&accounts_) != 0) {
        if (const timespec deadline = deadline_in(timeout_ns);
            pthread_mutex_timedlock(&accounts_, &deadline) != 0) {
            return false;
        }
    }
    if (!close_gate(self, timeout_ns)) {
        pthread_mutex_unlock(&accounts_);
        return false;
    }
    merger_->merge();
    return true;
}

bool SharedRecorder::can_add_sites(const Member* self, const timespec& deadline) {
    return becomes_free(tables_, deadline) &&
           (self != nullptr || becomes_free(accounts_, deadline));
}

bool SharedRecorder::try_lock_files() {
    before_locking();
    if (pthread_mutex_trylock(&files_) == 0) {
        return true;
    }
    after_unlocking();
    return false;
}

bool SharedRecorder::try_lock_all_for_a_while(const Member* self) {
    if (holds_lock(self)) {
        return false;
    }
    const timespec deadline = deadline_in(exit_timeout_seconds * second_ns);
    before_locking();
    const std::array mutexes{&files_, &tables_};
    std::size_t locked = 0;
    while (locked < mutexes.size() && pthread_mutex_timedlock(mutexes[locked], &deadline) == 0) {
        ++locked;
    }
    if (locked == mutexes.size() && try_lock_accounts(self, exit_timeout_seconds * second_ns)) {
        return true;
    }
    while (locked > 0) {
        pthread_mutex_unlock(mutexes[--locked]);
    }
    after_unlocking();
    return false;
}

void SharedRecorder::unlock(Parts parts) {
    if (has(parts, Parts::tables_and_accounts)) {
        open_gate();
        pthread_mutex_unlock(&accounts_);
    }
    if (has(parts, Parts::tables)) {
        pthread_mutex_unlock(&tables_);
    }
    if (has(parts, Parts::files)) {
        recorder_.write_queued();
        pthread_mutex_unlock(&files_);
    }
    // The tables alone are also locked under the symbol reader's lock. Writing then would delay the
    // threads that wait for the reader.
    if (parts != Parts::tables) {
        write_if_free();
    }
    after_unlocking();
}

// One thread queues an item and then tries the lock, while another unlocks and then checks the
// queue. The fence ensures that at least one of them sees the other's write and takes the item.
void SharedRecorder::write_if_free() {
    for (;;) {
        fence_after_read_modify_write();
        if (!recorder_.has_queued_output() || !try_lock_files()) {
            return;
        }
        recorder_.write_queued();
        pthread_mutex_unlock(&files_);
        after_unlocking();
    }
}

std::int64_t SharedRecorder::recent_own_bytes(const Member& self) const {
    return self.is_in_event && gate_ == address_of(self) ? recorder_.accounts().own().bytes
                                                         : merged_own_bytes_.load();
}

}  // namespace heapscope::native
