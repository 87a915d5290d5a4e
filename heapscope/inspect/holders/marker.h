// Follows pointers from the roots, breadth first, so that a long list needs no deep stack. A block
// goes to the first root that reaches it, so the most informative roots must come first.
//
// While a block waits in the queue, its label is the group that it was reached from. After that, it
// is the block's own group.
#pragma once

#include "heapscope/inspect/holders/class_names.h"
#include "heapscope/inspect/holders/pointer_pipeline.h"
#include "heapscope/inspect/holders/roots.h"

namespace heapscope::inspect {

class Marker {
public:
    Marker(BlockIndex& blocks, ProgramMemory& memory, ClassNames& classes, PathGraph& graph,
           Roots& roots)
        : blocks_(blocks), memory_(memory), classes_(classes), graph_(graph), roots_(roots) {}

    /// Notes that `word`, which belongs to the root with this group, points into the block.
    void hold(GroupNumber root, std::uintptr_t word, BlockNumber block);
    /// Gives a block to a root without following its pointers. This is for a block that is scanned
    /// as a root itself. Returns false if the block has been seen already.
    bool assign(GroupNumber root, BlockNumber block);

    /// Sets the queued blocks aside. They stay with their roots, but their pointers are followed
    /// only after `resume`.
    void postpone();
    void resume();

    /// Marks all that the roots so far lead to by pointers to the starts of blocks.
    void follow_start_pointers();
    /// Also follows interior pointers. It takes a pass over all blocks.
    void follow_all_pointers();

    // Call these once each and in this order, after all roots.
    void count_shared_bytes();
    void mark_lost();

private:
    using State = IndexedBlock::State;

    template <typename Follow>
    void read_block(BlockNumber number, Follow follow);
    template <typename Turn, typename Follow>
    void drain(Turn turn, Follow follow);

    void sort_long_queue();
    void prefetch_queued();
    void reach(const Pointer& pointer, BlockNumber number);
    void enqueue(BlockNumber number, GroupNumber from);
    void add_to_graph(BlockNumber number);
    bool has_comparable_claim(GroupNumber from, GroupNumber holder);
    bool is_second_holder(GroupNumber from, GroupNumber holder);
    void find_predecessors();
    BlockNumber find_cycle_above(BlockNumber number);

    BlockIndex& blocks_;
    ProgramMemory& memory_;
    ClassNames& classes_;
    PathGraph& graph_;
    Roots& roots_;
    PointerPipeline pipeline_{blocks_};
    BlockNumber* queue_ = blocks_.queue();
    std::uint32_t head_ = 0;
    std::uint32_t tail_ = 0;
    /// A bitmap for sorting the queue. It is all zeros between two uses.
    Vector<std::uint64_t> queued_;
    Vector<BlockNumber> postponed_;
    bool defers_interior_ = true;
    /// The last block that led to another of its own size.
    BlockNumber last_linked_ = no_block;
};

}  // namespace heapscope::inspect
