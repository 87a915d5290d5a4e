#include "heapscope/native/early_blocks.h"

namespace heapscope::native {

void count_early_block_slowly(const void* block, EarlyBlock early) {
    Thread& thread = current_thread();
    EarlyBlock* slot = the_early_blocks.find_or_add(block);
    if (slot == nullptr) {
        charge(thread, block, early.record());
        return;
    }
    if (const EarlyBlock unseen_release = std::exchange(*slot, early); unseen_release.bytes != 0) {
        count_any_release(block, unseen_release.record());
    }
    thread.last_block = block;
    recorder_after_timers().allocated(thread, accounted(early.record()));
}

}  // namespace heapscope::native
