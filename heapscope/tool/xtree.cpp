#include "heapscope/tool/xtree.h"

#include "heapscope/tool/site_finder.h"

namespace heapscope::tool {
namespace {

using recorder::SiteId;

std::uint32_t next_site = 0;

/// The recorder's stacks are trimmed already.
void keep_all_frames(Addr* /*addresses*/, Int count, UInt* first, UInt* kept) {
    *first = 0;
    *kept = static_cast<UInt>(count);
}

ExeContext* context_of(std::span<const recorder::FrameId> stack) {
    Vector<Addr> addresses;
    for (const recorder::FrameId frame : stack) {
        addresses.push_back(the_recorder->frames()[frame].run_time_address);
    }
    addresses.grow_to(1);
    return VG_(make_ExeContext_from_StackTrace)(addresses.data(), addresses.count());
}

ExeContext* context_of(SiteId site) {
    const recorder::Sites& sites = the_recorder->sites();
    return context_of(sites.frames(sites[site].stack));
}

/// The core calls this until it gets no blocks.
void next_live_site(XT_Allocs* live, ExeContext** context) {
    *live = {};
    while (live->nblocks == 0 && next_site < the_recorder->sites().count()) {
        const SiteId site{next_site++};
        const recorder::Amount amount = the_recorder->accounts().live(site);
        *live = {static_cast<SizeT>(amount.bytes), static_cast<SizeT>(amount.blocks)};
        *context = amount.blocks != 0 ? context_of(site) : nullptr;
    }
}

}  // namespace

void start_xtree() {
    // The core takes no longer stacks than --num-callers.
    VG_(clo_backtrace_size) =
        std::max(VG_(clo_backtrace_size), static_cast<Int>(the_options->depth));
    if (VG_(clo_xtree_memory) == Vg_XTMemory_Full) {
        VG_(XTMemory_Full_init)(keep_all_frames);
    }
}

void write_xtree(const char* file_name, bool at_end) {
    next_site = the_recorder->sites().inherited_count();
    VG_(XTMemory_report)(file_name, at_end ? True : False, next_live_site, keep_all_frames);
}

void add_to_full_xtree(const recorder::Block& block) {
    ExeContext* context = context_of(block.site);
    for (std::uint64_t i = 0; i < block.count; ++i) {
        VG_(XTMemory_Full_alloc)(block.bytes / block.count, context);
    }
}

void remove_from_full_xtree(ThreadId thread, const recorder::Block& block) {
    ExeContext* allocated = context_of(block.site);
    ExeContext* freed = thread == VG_INVALID_THREADID
                            ? allocated
                            : context_of(the_site_finder->unwind(thread).stack());
    for (std::uint64_t i = 0; i < block.count; ++i) {
        VG_(XTMemory_Full_free)(block.bytes / block.count, allocated, freed);
    }
}

}  // namespace heapscope::tool
