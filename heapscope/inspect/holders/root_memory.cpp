#include "heapscope/inspect/holders/root_memory.h"

#include "heapscope/base/red_zone.h"
#include "heapscope/base/text.h"
#include "heapscope/inspect/thread_record.h"

namespace heapscope::inspect {
namespace {

using recorder::MappingKind;

// A thread's record has the table for `pthread_getspecific`, whose first entry points to the 64
// words just before it. Such a pointer identifies a record.
constexpr std::uintptr_t first_specifics_bytes = 64 * word_bytes;
#if defined(__x86_64__)
constexpr std::uintptr_t specifics_in_record = 0x510;
#else
constexpr std::uintptr_t specifics_in_record = 0x310;
#endif

/// Divides the address space among the kinds of root. Each step takes its ranges from what the
/// earlier ones have left.
class Partition {
public:
    Partition(const Survey& survey, BlockIndex& blocks, ProgramMemory& memory);

    void take_thread_data(std::uint32_t thread);
    void take_live_stack(std::uint32_t thread);
    void take_static_data();
    void take_known_mappings();
    void drop_dead_stacks_and_heaps();
    void take_the_rest();

    RootMemory result;

private:
    template <typename Visit>
    void take(AddressRange range, Visit visit) {
        left_.erase(range, [&](const auto& /*entry*/, AddressRange piece) { visit(piece); });
    }

    Region region_at(std::uintptr_t address) const;
    AddressRange container_of(std::uintptr_t address);
    std::optional<AddressRange> stack_in_record(std::uintptr_t thread_pointer);
    AddressRange stack_of(const RestingThread& thread);
    void add_data(const RootMemory::Data& data);
    AddressRange without_dead_stack(AddressRange range);
    void take_unknown(AddressRange range);

    const Survey& survey_;
    BlockIndex& blocks_;
    ProgramMemory& memory_;
    RangeMap<bool> left_;
    AddressRange main_stack_ = survey_.program.process.main_stack();
    Vector<AddressRange> stacks_;
};

Partition::Partition(const Survey& survey, BlockIndex& blocks, ProgramMemory& memory)
    : survey_(survey), blocks_(blocks), memory_(memory) {
    for (const Region& region : survey.regions) {
        if (region.is_readable) {
            left_.insert(region.range, true);
        }
        // Under Valgrind, the kernel's stack is the profiler's.
        if (region.kind == Region::Kind::main_stack) {
            stacks_.push_back(region.range);
            main_stack_ = main_stack_.empty() ? region.range : main_stack_;
        }
    }
    // `mlock` and `mprotect` split a stack into several regions.
    while (region_at(main_stack_.begin - 1).grows_down) {
        main_stack_.begin = region_at(main_stack_.begin - 1).range.begin;
    }
    while (region_at(main_stack_.end).grows_down) {
        main_stack_.end = region_at(main_stack_.end).range.end;
    }
    stacks_.push_back(main_stack_);
    for (const host::OwnRange& own : survey.own_ranges) {
        left_.erase(own.range);
    }
}

/// Returns an empty region if nothing is mapped there.
Region Partition::region_at(std::uintptr_t address) const {
    const Region* region = item_at(survey_.regions, address);
    return region != nullptr ? *region : Region{};
}

/// The smallest piece of memory that is known to hold the address.
AddressRange Partition::container_of(std::uintptr_t address) {
    if (const BlockNumber block = blocks_.find(address); block != no_block) {
        return blocks_.range_of(block);
    }
    const auto mapping = recorder::LockedMappings()->table().at(address);
    const AddressRange region = region_at(address).range;
    return mapping && mapping->value.kind != MappingKind::unclaimed ? mapping->range.within(region)
                                                                    : region;
}

std::optional<AddressRange> Partition::stack_in_record(std::uintptr_t thread_pointer) {
    StackFinder finder(thread_pointer);
    memory_.for_each_word(record_at(thread_pointer),
                          [&](std::uintptr_t /*at*/, std::uintptr_t word) { finder.add(word); });
    return finder.stack();
}

/// The stack that the thread began on. It may be running on a coroutine's or a signal's now.
AddressRange Partition::stack_of(const RestingThread& thread) {
    const std::uintptr_t stack_pointer = thread.registers.values[Registers::stack_pointer];
    if (main_stack_.contains(stack_pointer)) {
        return main_stack_;
    }
    const std::uintptr_t top = thread.thread_pointer != 0 ? thread.thread_pointer : stack_pointer;
    AddressRange stack = container_of(top);
    if (thread.thread_pointer != 0) {
        stack = {stack_in_record(top).value_or(stack).begin, top};
    }
    return stack.contains(stack_pointer) || thread.system_id != host::process_id() ? stack
                                                                                   : main_stack_;
}

void Partition::add_data(const RootMemory::Data& data) {
    // glibc's variables are the program's too; `RootScan` passes over its lists of free chunks.
    const Allocator& allocator = survey_.allocator;
    if (!is_shared_library(data.area.object_path)) {
        result.executable_data.push_back(data);
    } else if (allocator.is_glibc || !data.area.object_extent.contains(allocator.code)) {
        result.library_data.push_back(data);
    }
}

void Partition::take_thread_data(std::uint32_t thread) {
    const RestingThread& state = survey_.threads[thread];
    for (const DataArea& area : survey_.program.objects.thread_data(state)) {
        left_.erase(area.range);
        add_data({area, thread});
    }
    if (state.thread_pointer != 0) {
        take(record_at(state.thread_pointer), [&](AddressRange piece) {
            result.thread_records.push_back({piece, thread});
        });
    }
}

void Partition::take_live_stack(std::uint32_t thread) {
    const RestingThread& state = survey_.threads[thread];
    const AddressRange stack = stack_of(state);
    const Vector<StackFrame> frames = survey_.program.stacks.unwind(state);
    const std::uintptr_t stack_pointer = state.is_inspecting && !frames.empty()
                                             ? frames[0].range.begin
                                             : state.registers.values[Registers::stack_pointer];
    // Find the innermost frame on the thread's own stack. If there is none, all of that stack may
    // be in use.
    std::uintptr_t lowest = stack.contains(stack_pointer) ? stack_pointer : stack.end;
    for (std::size_t depth = frames.size(); depth-- > 0;) {
        StackFrame frame = frames[depth];
        if (stack.contains(frame.range.begin)) {
            frame.range = frame.range.within(stack);
            lowest = std::min(lowest, frame.range.begin);
        } else {
            // A signal's frame ends on another stack than it begins on.
            frame.range = frame.range.within(container_of(frame.range.begin));
        }
        left_.erase(frame.range);
        result.frames.push_back({frame, thread, depth == 0});
    }
    const bool has_no_red_zone = state.is_inspecting && lowest == stack_pointer;
    const AddressRange live{
        lowest == stack.end ? stack.begin : lowest - (has_no_red_zone ? 0 : red_zone_bytes),
        stack.end};
    take(live.within(stack), [&](AddressRange piece) {
        result.stack_remainders.push_back({piece, thread});
    });
    if (frames.empty() || !frames.back().is_entry) {
        take(stack, [&](AddressRange piece) {
            result.unused_stack_parts.push_back({piece, thread});
        });
    }
    stacks_.push_back(stack);
}

void Partition::take_static_data() {
    for (const DataArea& area : survey_.program.objects.static_data()) {
        take(area.range, [&](AddressRange piece) {
            DataArea part = area;
            part.range = piece;
            add_data({part});
        });
    }
}

void Partition::take_known_mappings() {
    recorder::LockedMappings()->table().for_each([&](const auto& entry) {
        if (entry.value.kind == MappingKind::allocator) {
            take(entry.range, [&](AddressRange piece) {
                if (survey_.allocator.belongs_to_profiler) {
                    result.pools.push_back({piece, entry.value.mapper});
                } else if (survey_.is_attached) {
                    result.preexisting.push_back(piece);
                }
            });
        } else if (entry.value.kind == MappingKind::mapping) {
            take(entry.range, [&](AddressRange piece) {
                result.mappings.push_back({piece, entry.value.mapper});
            });
        }
    });
}

void Partition::drop_dead_stacks_and_heaps() {
    for (const AddressRange stack : stacks_) {
        left_.erase(stack);
    }
    for (const AddressRange range : survey_.program.process.allocator_ranges()) {
        left_.erase(range);
    }
    for (const Region& region : survey_.regions) {
        if (survey_.allocator.is_glibc && region.kind == Region::Kind::program_break) {
            left_.erase(region.range);
        }
    }
    for (const AddressRange heap : survey_.arena_heaps) {
        left_.erase(heap);
    }
}

/// If the range ends with the stack of a thread that has ended, this keeps the thread's record as a
/// root, and returns the range without the stack.
AddressRange Partition::without_dead_stack(AddressRange range) {
    std::uintptr_t thread_pointer = 0;
    memory_.for_each_word({range.end - std::min(range.size(), stack_top_bytes), range.end},
                          [&](std::uintptr_t address, std::uintptr_t word) {
                              if (word == address - first_specifics_bytes) {
                                  thread_pointer =
                                      address - specifics_in_record + record_bytes_below;
                              }
                          });
    if (const auto stack = thread_pointer != 0 ? stack_in_record(thread_pointer) : std::nullopt) {
        const AddressRange record = record_at(thread_pointer).within(range);
        result.thread_records.push_back({record});
        // The thread's thread-local variables are dead too. On arm64 they lie above the record.
        const std::uintptr_t dead_end = record_bytes_below != 0 ? stack->end : record.end;
        result.mappings.push_back({{std::min(dead_end, range.end), range.end}});
        range.end = stack->begin;
    }
    return range;
}

/// Takes memory of unknown origin: the loader's, a file, a coroutine's stack, or what a raw system
/// call has mapped.
void Partition::take_unknown(AddressRange range) {
    range = without_dead_stack(range);
    const auto known = recorder::LockedMappings()->at(range.begin);
    result.mappings.push_back({range, known ? known->mapper : recorder::Mapper{}});
}

void Partition::take_the_rest() {
    Vector<AddressRange> ranges;
    const auto add = [&](AddressRange piece) { ranges.push_back(piece); };
    recorder::LockedMappings()->table().for_each([&](const auto& entry) {
        if (entry.value.kind != MappingKind::unclaimed) {
            take(entry.range, add);
        }
    });
    take({0, UINTPTR_MAX}, add);
    for (const AddressRange range : ranges) {
        // Apart from its heaps, glibc maps only large blocks, so the memory around those is not the
        // allocator's.
        if (survey_.allocator.is_glibc || survey_.allocator.belongs_to_profiler) {
            blocks_.for_each_gap(range, [&](AddressRange gap) { take_unknown(gap); });
        } else if (survey_.is_attached && region_at(range.begin).kind != Region::Kind::file) {
            // After an attach, the allocator's earlier mappings cannot be told from the program's.
            result.preexisting.push_back(without_dead_stack(range));
        } else if (!blocks_.has_block_in(range)) {
            take_unknown(range);
        }
    }
}

}  // namespace

RootMemory find_root_memory(const Survey& survey, BlockIndex& blocks, ProgramMemory& memory) {
    Partition partition(survey, blocks, memory);
    for (std::uint32_t thread = 0; thread < survey.threads.size(); ++thread) {
        partition.take_thread_data(thread);
    }
    for (std::uint32_t thread = 0; thread < survey.threads.size(); ++thread) {
        partition.take_live_stack(thread);
    }
    partition.take_static_data();
    partition.take_known_mappings();
    partition.drop_dead_stacks_and_heaps();
    partition.take_the_rest();
    return std::move(partition.result);
}

}  // namespace heapscope::inspect
