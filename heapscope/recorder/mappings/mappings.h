// The private anonymous memory that a process has mapped, as its host has seen it.
//
//     mmap(PROT_NONE)        [        reserved         ]
//     mprotect(read, write)  [ reserved ][ mapping  B  ]    B is the stack of the mprotect call
//     munmap                 [ reserved ][ B ]    [ B  ]    two blocks of B
//
// What was mapped before an attach has no known owner, and is not counted. Once the program has
// shown by a call that a part is its own, the changes of that part count for the unrecorded site.
//
// The table exists apart from the recorder, since an allocator may map memory before there is one.
#pragma once

#include <atomic>

#include "heapscope/base/range_map.h"
#include "heapscope/format/state.h"
#include "heapscope/recorder/host.h"
#include "heapscope/recorder/stacks/sites.h"

namespace heapscope::recorder {

enum class MappingKind : std::uint8_t {
    mapping,
    stack,
    /// It holds heap blocks, which are counted already, so the mapping itself is not.
    allocator,
    /// It was mapped before an attach, by the program or by its allocator. It may be gone by now,
    /// because the C library's own calls of `munmap` are not intercepted.
    unclaimed,
};

/// The flag of the sites of this kind.
constexpr std::uint8_t site_flag_of(MappingKind kind) {
    return kind == MappingKind::stack ? format::site_flag::stack : format::site_flag::mapping;
}

/// The caller that made a mapping accessible, by `mmap` or by `mprotect`.
struct Mapper {
    SiteId site = SiteId::ignored;
    /// The address of the call, which is all that is known while recording is off.
    std::uintptr_t call = 0;
};

struct Mapping {
    MappingKind kind = MappingKind::mapping;
    /// An inaccessible mapping only reserves addresses.
    bool is_accessible = true;
    Mapper mapper;
    /// The table's `version` just after this mapping was added.
    std::uint64_t version = 0;
    /// It was there before an attach, so it has never been added to any figure.
    bool is_preexisting = false;

    bool belongs_to_program() const {
        return kind == MappingKind::mapping || kind == MappingKind::stack;
    }
    /// Whether its bytes go to a site.
    bool is_charged() const { return belongs_to_program() && is_accessible; }
};

struct MappingChange {
    SiteId site;
    MappingKind kind;
    format::Counters counters;
};

class Mappings {
public:
    using Table = RangeMap<Mapping>;

    /// It replaces whatever was there.
    void map(AddressRange range, Mapping mapping);
    /// Another thread may map the range again before this is called. So it removes only what was
    /// there at `version`, which the caller takes before its system call.
    void unmap(AddressRange range, std::uint64_t version = UINT64_MAX);
    /// Parts that become accessible are charged to `mapper`.
    void protect(AddressRange range, bool is_accessible, Mapper mapper);
    /// `moved` describes the mapping at `to`, and is ignored if the mapping only shrinks. `from` is
    /// empty if the source stays mapped.
    void remap(AddressRange from, AddressRange to, const std::optional<Mapping>& moved,
               std::uint64_t version = UINT64_MAX);
    /// Stops counting the mapping at this address, because the program's own allocator has declared
    /// a block in it.
    void give_to_allocator(std::uintptr_t address);

    /// Fills the free parts of the range with memory from before an attach, and counts nothing.
    void add_preexisting(AddressRange range, MappingKind kind, bool is_accessible);
    /// Marks the unclaimed parts of the range as the program's. Call it before applying a change
    /// that the program makes there.
    void claim(AddressRange range);
    /// Like `claim`, but only for inaccessible parts. Protecting an accessible part proves nothing,
    /// because it may be a heap block.
    void claim_reserved(AddressRange range);

    /// Returns the kind of the reserved mapping in the range, if there is one. Only then does
    /// making the range accessible need a mapper, and so an unwind.
    std::optional<MappingKind> kind_to_commit(AddressRange range) const;
    std::optional<Mapping> at(std::uintptr_t address) const;

    const Table& table() const { return table_; }
    std::int64_t reserved_bytes() const { return reserved_bytes_; }

    // These three need no lock.
    bool has_preexisting() const { return has_preexisting_.load(std::memory_order_relaxed); }
    std::uint64_t version() const { return version_.load(); }
    bool has_changes() const { return has_changes_.load(std::memory_order_relaxed); }

    /// Appends the changes since the last call.
    void move_changes_to(Vector<MappingChange>& changes);
    /// For a forked child, whose new profile presents all mappings as changes from nothing.
    void inherit_all();

private:
    /// Counts a change, and returns the site's counters, or null if the mapping is charged to no
    /// site.
    format::Counters* count(const Mapping& mapping, std::int64_t bytes, std::int64_t blocks);

    Table table_;
    WordMap<MappingChange> changes_;
    std::int64_t reserved_bytes_ = 0;
    std::atomic<std::uint64_t> version_ = 0;
    std::atomic<bool> has_changes_ = false;
    std::atomic<bool> has_preexisting_ = false;
};

/// The process's table, locked while this lives.
class LockedMappings {
public:
    LockedMappings() { host::lock_mappings(); }
    ~LockedMappings() { host::unlock_mappings(); }
    LockedMappings(const LockedMappings&) = delete;
    LockedMappings& operator=(const LockedMappings&) = delete;

    Mappings* operator->() const { return &host::mappings(); }
};

}  // namespace heapscope::recorder
