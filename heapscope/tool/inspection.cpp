#include "heapscope/tool/inspection.h"

#include "heapscope/inspect/inspection.h"
#include "heapscope/inspect/stacks/program_stacks.h"
#include "heapscope/tool/custom_blocks.h"
#include "heapscope/tool/debug_info/program_scopes.h"
#include "heapscope/tool/pools.h"
#include "heapscope/tool/program_objects.h"
#include "heapscope/tool/resting_threads.h"
#include "heapscope/tool/segments.h"
#include "heapscope/tool/session.h"

namespace heapscope::tool {
namespace {

constinit Addr in_main_stack = 0;

class InspectedProcess final : public inspect::Process {
public:
    void for_each_block(recorder::PageMap& /*page_map*/,
                        inspect::BlockVisitor& visitor) const override {
        the_heap->for_each_block([&](const HeapBlock& block) {
            visitor.visit({{block.address, block.address + block.size},
                           *block.site,
                           format::CallerTag{index_of(block.stamp())}});
        });
        visit_pool_blocks(visitor);
        visit_custom_blocks(visitor);
    }

    inspect::Allocator allocator() const override {
        return {.name = "valgrind", .belongs_to_profiler = true};
    }

    Vector<AddressRange> allocator_ranges() const override {
        Vector<AddressRange> ranges;
        for_each_segment(SkAnonC, [&](const NSegment& segment) {
            if (segment.isCH != 0) {
                ranges.push_back(range_of(segment));
            }
        });
        return ranges;
    }

    AddressRange main_stack() const override {
        const NSegment* segment = VG_(am_find_nsegment)(in_main_stack);
        return segment != nullptr ? range_of(*segment) : AddressRange{};
    }

    recorder::FrameId frame_at(std::uintptr_t call) const override {
        return the_recorder->frames().at(call);
    }
};

}  // namespace

void prepare_inspections() {
    in_main_stack = reinterpret_cast<Addr>(VG_(client_envp));
    start_following_threads();
}

void inspect_if_due(ThreadId requester) {
    if (the_recorder->is_inspection_due()) [[unlikely]] {
        ProgramThreads threads(requester);
        const InspectedProcess process;
        debug_info::ProgramScopes scopes;
        inspect::ProgramStacks stacks(scopes, process, the_recorder->frames());
        ProgramObjects objects;
        inspect::run_inspection({process, threads, stacks, objects}, *the_recorder);
    }
}

// Zeroing the event counter ends the thread's time slice at the next block.
void inspect_after_block_if_due() {
    if (the_recorder->is_inspection_due()) {
        constexpr UInt blocks_left = 0;
        VG_(set_shadow_regs_area)
        (VG_(get_running_tid)(), 0, offsetof(VexGuestArchState, host_EvC_COUNTER),
         sizeof blocks_left, reinterpret_cast<const UChar*>(&blocks_left));
    }
}

}  // namespace heapscope::tool
