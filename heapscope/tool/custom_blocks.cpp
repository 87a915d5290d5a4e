#include "heapscope/tool/custom_blocks.h"

#include "heapscope/tool/address_map.h"
#include "heapscope/tool/allocator.h"
#include "heapscope/tool/pools.h"
#include "heapscope/tool/session.h"

namespace heapscope::tool {
namespace {

struct CustomBlock {
    Addr address;
    recorder::Block block;
};

constinit AddressMap<CustomBlock> blocks;

void free_block(ThreadId thread, CustomBlock* custom) {
    discharge(thread, custom->address, custom->block);
    blocks.erase(custom);
}

/// An allocator may declare its arena from `malloc` freed, so that it is not counted twice.
void disown_heap_block(ThreadId thread, Addr address) {
    if (const HeapBlock block = the_heap->find(address)) {
        free_pool_blocks_of(thread, block);
        discharge(thread, address, accounted(block));
        *block.site = recorder::SiteId::ignored;
    }
}

}  // namespace

void custom_block_allocated(ThreadId thread, Addr address, SizeT size) {
    if (!is_plausible_block(address, size)) {
        return;
    }
    if (CustomBlock* stale = blocks.find(address)) {
        free_block(thread, stale);
    }
    const recorder::SiteId site = site_for_new_block(thread, address);
    const recorder::Block block{site, the_recorder->accounts().stamp_for(site), size,
                                the_options->heap_admin};
    blocks.insert({address, block});
    the_mappings->give_to_allocator(address);
    charge(block);
}

void custom_block_resized(ThreadId thread, Addr address, SizeT size) {
    if (is_plausible_block(address, size) && blocks.find(address) != nullptr) {
        custom_block_allocated(thread, address, size);
    }
}

void custom_block_freed(ThreadId thread, Addr address) {
    if (CustomBlock* custom = blocks.find(address)) {
        free_block(thread, custom);
    } else {
        disown_heap_block(thread, address);
    }
}

void free_custom_blocks_in(ThreadId thread, Addr address, SizeT size) {
    for (CustomBlock* custom = nullptr;
         (custom = blocks.at_or_after(address)) != nullptr && custom->address - address < size;) {
        free_block(thread, custom);
    }
}

void visit_custom_blocks(inspect::BlockVisitor& visitor) {
    for (const CustomBlock* custom = blocks.at_or_after(0); custom != nullptr;
         custom = blocks.at_or_after(custom->address + 1)) {
        if (!the_heap->find_containing(custom->address) && !is_in_pool_block(custom->address)) {
            visitor.visit(
                {{custom->address, custom->address + custom->block.bytes}, custom->block.site});
        }
    }
}

}  // namespace heapscope::tool
