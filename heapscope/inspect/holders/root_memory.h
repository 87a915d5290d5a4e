// Decides which of the process's memory is a root, and of which kind. Freed memory, the allocator's
// and the profiler's memory, and the unused parts of stacks are not roots.
#pragma once

#include "heapscope/inspect/holders/block_index.h"
#include "heapscope/recorder/mappings/mappings.h"

namespace heapscope::inspect {

/// The process as the inspection found it.
struct Survey {
    const Views& program;
    const Allocator& allocator;
    std::span<const Region> regions;
    std::span<const host::OwnRange> own_ranges;
    /// Those of glibc's secondary arenas.
    std::span<const AddressRange> arena_heaps;
    std::span<const RestingThread> threads;
    /// It has blocks and mappings from before an attach, of which the host knows nothing.
    bool is_attached = false;
};

struct RootMemory {
    /// `thread` is a position in the survey's threads.
    static constexpr std::uint32_t no_thread = ~0U;

    struct Data {
        DataArea area;
        std::uint32_t thread = no_thread;
    };
    struct Frame {
        StackFrame frame;
        std::uint32_t thread = no_thread;
        bool is_innermost = false;
    };
    struct OfThread {
        AddressRange range;
        std::uint32_t thread = no_thread;
    };
    struct Mapped {
        AddressRange range;
        recorder::Mapper mapper;
    };

    /// Global and thread-local variables.
    Vector<Data> executable_data;
    Vector<Data> library_data;
    /// The frames of each thread, from the outermost inwards.
    Vector<Frame> frames;
    /// The live parts of stacks that no unwound frame covers.
    Vector<OfThread> stack_remainders;
    /// What the C library keeps for each thread, even one that has ended.
    Vector<OfThread> thread_records;
    Vector<Mapped> mappings;

    // These may be dead memory, so they hold only the blocks that would otherwise be lost.

    /// Below the stack pointer, where a thread's frames may be while it runs a coroutine.
    Vector<OfThread> unused_stack_parts;
    /// Mappings in which the program has declared blocks of its own.
    Vector<Mapped> pools;
    /// Where blocks from before an attach may be, and cannot be told from freed memory.
    Vector<AddressRange> preexisting;
};

RootMemory find_root_memory(const Survey& survey, BlockIndex& blocks, ProgramMemory& memory);

}  // namespace heapscope::inspect
