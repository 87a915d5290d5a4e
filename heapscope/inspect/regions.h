#pragma once

#include "heapscope/inspect/maps_line.h"
#include "heapscope/recorder/resident/page_map.h"

namespace heapscope::inspect {

/// One of the kernel's mappings, from `/proc/self/smaps`.
struct Region {
    enum class Kind : std::uint8_t { anonymous, file, main_stack, program_break };

    AddressRange range;
    Kind kind = Kind::anonymous;
    bool is_accessible = true;
    bool is_readable = true;
    bool is_writable = false;
    bool is_shared = false;
    /// `mprotect` can make it writable, so it may have been written to even if it is read-only now.
    bool may_be_written = false;
    /// It is shared memory that no named file backs.
    bool is_anonymous_shared = false;
    bool grows_down = false;
    /// Reading it could have an effect, or take for ever.
    bool is_device = false;
    /// A thread may have denied itself access to it.
    bool has_protection_key = false;
    /// It is registered with `userfaultfd`.
    bool has_fault_handler = false;
    std::int64_t resident_bytes = 0;
    std::int64_t swapped_bytes = 0;
    /// The resident or swapped pages that no file backs. In a mapping of a file, they are the pages
    /// that were written to.
    std::int64_t anonymous_bytes = 0;
    /// Pages of `hugetlbfs`, which the kernel does not count as resident.
    std::int64_t huge_bytes = 0;
};

/// The process's mappings at one moment, lowest first.
struct AddressSpace {
    /// The text of `maps`, into which its lines point.
    TextBuffer maps_text;
    Vector<MapsLine> maps;
    Vector<Region> regions;
    /// The parts of the regions that are the profiler's own memory.
    Vector<host::OwnRange> own_ranges;
};

/// The result has no regions if `smaps` cannot be read.
AddressSpace read_address_space();

/// Calls `visit(address, entry)` for the pages that are present or swapped. Returns the part of the
/// region that it has examined, or nothing if the page map cannot be read.
template <typename Visit>
std::optional<AddressRange> for_each_used_page(const Region& region, recorder::PageMap& page_map,
                                               Visit visit) {
    const auto page_bytes = static_cast<std::int64_t>(host::page_bytes());
    std::int64_t present = region.resident_bytes + region.huge_bytes;
    std::int64_t swapped = region.swapped_bytes;
    const auto count = [&](std::uintptr_t address, recorder::PageMap::Entry entry) {
        present -= entry.is_present() && entry.is_exclusive() ? page_bytes : 0;
        swapped -= entry.is_swapped() ? page_bytes : 0;
        visit(address, entry);
    };
    // Read in pieces and stop once all pages are found, because a region may be terabytes of which
    // only the beginning is used.
    constexpr std::uintptr_t piece_bytes = 64 << 20;
    AddressRange read{region.range.begin, region.range.begin};
    while (read.end < region.range.end && (present > 0 || swapped > 0)) {
        const AddressRange piece{read.end,
                                 read.end + std::min(piece_bytes, region.range.end - read.end)};
        if (!page_map.for_each_page(piece, count)) {
            return std::nullopt;
        }
        read.end = piece.end;
    }
    return read;
}

}  // namespace heapscope::inspect
