#include "heapscope/native/inspections/inspection.h"

#include "heapscope/inspect/inspection.h"
#include "heapscope/inspect/stacks/program_stacks.h"
#include "heapscope/native/counting/recorder_guard.h"
#include "heapscope/native/counting/stack_walker.h"
#include "heapscope/native/hooks/allocator_facts.h"
#include "heapscope/native/inspections/own_registers.h"
#include "heapscope/native/inspections/program_objects.h"
#include "heapscope/native/inspections/program_scopes.h"
#include "heapscope/native/inspections/resting_threads.h"
#include "heapscope/native/own_stack.h"

namespace heapscope::native {
namespace {

using recorder::SiteId;

format::CallerTag caller_of(std::uintptr_t block, SiteId site) {
    recorder::Stamp* stamp =
        site == SiteId::unrecorded ? the_stamps.find(reinterpret_cast<void*>(block)) : nullptr;
    return stamp != nullptr ? format::CallerTag{index_of(load_slot(*stamp))}
                            : format::CallerTag::unknown;
}

class InspectedProcess final : public inspect::Process {
public:
    InspectedProcess(const inspect::Allocator& allocator, const StackWalker::ReaderGuard& reading)
        : allocator_(allocator), reading_(reading) {}

    void for_each_block(recorder::PageMap& page_map,
                        inspect::BlockVisitor& visitor) const override {
        the_blocks.for_each_used_page(page_map, [&](auto slots, std::uintptr_t address) {
            for (BlockTable::Slot& slot : slots) {
                if (const BlockRecord record = BlockTable::peek(&slot)) {
                    visitor.visit({{address, address + record.bytes},
                                   record.site,
                                   caller_of(address, record.site)});
                }
                address += BlockTable::slot_bytes;
            }
        });
        the_early_blocks.for_each_used_page(page_map, [&](auto slots, std::uintptr_t address) {
            for (EarlyBlock& slot : slots) {
                if (const EarlyBlock early = load_slot(slot); early.bytes != 0) {
                    visitor.visit({{address, address + early.bytes},
                                   SiteId::unrecorded,
                                   format::CallerTag{early.caller}});
                }
                address += BlockTable::slot_bytes;
            }
        });
    }

    inspect::Allocator allocator() const override { return allocator_; }
    Vector<AddressRange> allocator_ranges() const override { return {}; }
    AddressRange main_stack() const override { return {}; }
    recorder::FrameId frame_at(std::uintptr_t call) const override {
        return reading_.frame_at(call);
    }

private:
    inspect::Allocator allocator_;
    const StackWalker::ReaderGuard& reading_;
};

}  // namespace

void inspect_if_due() {
    if (!is_counting() || !the_recorder().is_inspection_due()) {
        return;
    }
    const KeptErrno kept;
    const InContext nested(Context::nested);
    const inspect::Allocator allocator = describe_allocator();
    the_stack_walker->handle_unloads();
    const StackWalker::ReaderGuard reading(*the_stack_walker);
    const RecorderGuard guard(Parts::all);
    // Another thread may have finished the files meanwhile, or run the inspection.
    if (is_counting() && the_recorder().is_inspection_due()) {
        inspect::Registers registers;
        read_own_registers(registers);
        OwnStack<std::size_t{256} << 10>::run([&] {
            ProgramThreads threads(registers);
            const InspectedProcess process(allocator, reading);
            ProgramScopes scopes(the_stack_walker->reader());
            inspect::ProgramStacks stacks(scopes, process, the_recorder().frames());
            ProgramObjects objects(the_stack_walker->reader());
            inspect::run_inspection({process, threads, stacks, objects}, the_recorder());
        });
    }
}

}  // namespace heapscope::native
