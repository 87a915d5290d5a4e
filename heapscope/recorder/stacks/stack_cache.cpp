#include "heapscope/recorder/stacks/stack_cache.h"

namespace heapscope::recorder {
namespace {

constexpr std::size_t first_slots = 256;
constexpr std::size_t max_runs = std::size_t{1} << 14;
constexpr std::size_t max_reads = std::size_t{1} << 17;

}  // namespace

void StackCache::add(std::span<const Read> reads, SiteId site) {
    if (resting_ > 0) {
        --resting_;
        return;
    }
    if (reads.size() < missed_after_) {
        return;
    }
    reads = reads.subspan(missed_after_);
    // Starting afresh keeps the cache small, and the stacks in it recent.
    if (run_count_ == max_runs || reads_.size() + reads.size() >= max_reads) {
        // While stacks do not recur, searching for them only costs.
        const bool paid_off = hits_ > run_count_ / 4;
        clear();
        resting_ = paid_off ? 0 : 8 * max_runs;
        return;
    }
    if (2 * ++run_count_ > runs_.size()) {
        const Vector<Run> old = std::move(runs_);
        runs_ = {};
        runs_.grow_to(2 * old.size());
        for (const Run& run : old) {
            if (run.site != SiteId::none) {
                slot_of(run.key) = run;
            }
        }
    }
    slot_of(missed_key_) = {missed_key_, reads_.count(), site};
    reads_.append(reads);
    reads_.push_back(stopper);
}

void StackCache::clear() {
    const std::size_t slots = std::max(first_slots, runs_.size());
    runs_.clear();
    runs_.grow_to(slots);
    run_count_ = hits_ = 0;
    reads_.clear();
}

}  // namespace heapscope::recorder
