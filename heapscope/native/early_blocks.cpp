#include "heapscope/native/early_blocks.h"

namespace heapscope::native {

void count_early_block_slowly(const void* block, std::size_t bytes) {
    const BlockRecord record{recorder::SiteId::unrecorded, bytes};
    EarlySize* slot = the_early_blocks.find_or_add(block);
    if (slot == nullptr) {
        charge(current_thread(), block, record);
        return;
    }
    if (const EarlySize unseen_release = std::exchange(*slot, static_cast<EarlySize>(bytes))) {
        count_any_release(block, {recorder::SiteId::unrecorded, unseen_release});
    }
    announce(current_thread(), block, record);
}

}  // namespace heapscope::native
