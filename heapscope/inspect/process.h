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
    /// Set only for an unrecorded block.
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
    /// One of the names in docs/format.md.
    std::string_view name;
    /// Returns the memory that a block occupies, with its header and padding. It is null if the
    /// allocator's layout is not known.
    AddressRange (*footprint)(AddressRange block) = nullptr;
    /// glibc's allocator maps its heaps by calls that cannot be intercepted, and can release any
    /// free page in them.
    bool is_glibc = false;
    /// The end of glibc's main heap.
    std::uintptr_t program_break = 0;
    /// How much any other allocator reports that it could release.
    std::uint64_t releasable_bytes = 0;
    /// Any address in the library or executable that contains the allocator, or 0.
    std::uintptr_t code = 0;
    /// It is the tool's own allocator, all of whose memory is in `Process::allocator_ranges`.
    bool belongs_to_profiler = false;
};

class Process : public BlockSource {
public:
    virtual Allocator allocator() const = 0;
    /// The allocator's memory, as far as it is not in the table of mappings.
    virtual Vector<AddressRange> allocator_ranges() const = 0;
    /// Empty if the main stack is the kernel's `[stack]` mapping.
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
