// An inspection is one walk over all live blocks and mappings. This is all that it needs of a host
// beyond `recorder/host.h`. The host keeps its blocks from changing meanwhile.
#pragma once

#include "heapscope/base/address_range.h"
#include "heapscope/format/frees.h"
#include "heapscope/inspect/holders/objects.h"
#include "heapscope/inspect/holders/stacks.h"
#include "heapscope/recorder/resident/page_map.h"
#include "heapscope/recorder/stacks/sites.h"

namespace heapscope::inspect {

struct LiveBlock {
    /// The bytes that were asked for.
    AddressRange range;
    recorder::SiteId site;
    /// For an unrecorded block.
    format::CallerTag caller;

    /// It is from before an attach. Paths lead through it, but its bytes are in no figure.
    bool is_preexisting() const { return site == recorder::SiteId::preexisting; }
};

class BlockVisitor {
public:
    virtual void visit(const LiveBlock& block) = 0;

protected:
    ~BlockVisitor() = default;
};

class BlockSource {
public:
    /// Visits each live block once, recorded or not, in no order. It touches none of them.
    virtual void for_each_block(recorder::PageMap& page_map, BlockVisitor& visitor) const = 0;

protected:
    ~BlockSource() = default;
};

struct Allocator {
    /// As docs/format.md has it.
    std::string_view name;
    /// What a block takes up, with its header and rounding. Null unless the allocator's way of
    /// holding memory is known.
    AddressRange (*footprint)(AddressRange block) = nullptr;
    /// It is glibc's, which maps its heaps unseen, and can give back any free page in them.
    bool is_glibc = false;
    /// For the others: how much they say that they could give back.
    std::uint64_t releasable_bytes = 0;
    /// An address in the object that it is in, or 0.
    std::uintptr_t code = 0;
    /// It is the profiler's, and has no memory but `Process::allocator_ranges`.
    bool belongs_to_profiler = false;
};

class Process : public BlockSource {
public:
    virtual Allocator allocator() const = 0;
    /// The allocator's memory, as far as it is not in the table of mappings.
    virtual Vector<AddressRange> allocator_ranges() const = 0;
    /// Empty if the kernel's `[stack]` is it.
    virtual AddressRange main_stack() const = 0;
    /// The frame of the call whose last byte is at this address.
    virtual recorder::FrameId frame_at(std::uintptr_t call) const = 0;

protected:
    ~Process() = default;
};

template <typename Visit>
void for_each_block(const BlockSource& source, recorder::PageMap& page_map, Visit visit) {
    struct Visitor final : BlockVisitor {
        explicit Visitor(Visit& function) : call(function) {}
        void visit(const LiveBlock& block) override { call(block); }
        Visit& call;
    } visitor(visit);
    source.for_each_block(page_map, visitor);
}

/// The host's views of the program, for one inspection.
struct Views {
    const Process& process;
    Threads& threads;
    Stacks& stacks;
    Objects& objects;
};

}  // namespace heapscope::inspect
