#include "heapscope/native/counting/fast_paths.h"

namespace heapscope::native {

[[gnu::flatten]] void add_early_block(const void* block, EarlyBlock early) {
    Thread& thread = current_thread();
    EarlyBlock* slot = the_early_blocks.find_or_add(block);
    if (slot == nullptr) {
        charge(thread, block, early.record());
        return;
    }
    const EarlyBlock unseen_release = *slot;
    store_slot(*slot, early);
    if (unseen_release.bytes != 0) {
        count_any_release(block, unseen_release.record());
    }
    thread.last_block = block;
    recorder_after_timers().allocated(thread, accounted(early.record()));
}

[[gnu::flatten]] void add_recorded_block(const void* block, BlockRecord record) {
    charge(current_thread(), block, record);
}

}  // namespace heapscope::native
