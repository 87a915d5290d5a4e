// The parts of an inspection record.
#pragma once

#include "heapscope/format/state.h"

namespace heapscope::format {

enum class InspectionReason : std::uint8_t { request = 1, step = 2, stop = 3, exit = 4 };

namespace inspection_flag {
/// The allocator's part is broken down, and the sites have their pinned bytes.
inline constexpr std::uint64_t explains_allocator = 1;
}  // namespace inspection_flag

/// All are in bytes, except the duration.
enum class InspectionTotal : std::uint8_t {
    resident,
    swapped,
    reserved,
    // The parts, which add up to `resident`.
    heap,
    allocator,
    mappings,
    stacks,
    files,
    profiler,
    other,
    // These three are parts of `allocator`. The rest of it is the allocator's caches and tables.
    overhead,
    pinned,
    releasable,
    duration_us,
    count,
};

enum class SiteUse : std::uint8_t { bytes, blocks, resident_bytes, pinned_bytes, count };

using InspectionTotals = Fields<InspectionTotal>;
using SiteUses = Fields<SiteUse>;

struct InspectionHead {
    InspectionReason reason = InspectionReason::request;
    std::uint64_t flags = 0;
    std::string_view allocator;
    InspectionTotals totals;
};

/// A list of sites follows, which `read_site_list<SiteUse>` reads.
inline InspectionHead read_inspection_head(Cursor& in) {
    InspectionHead head;
    if (const std::uint64_t reason = in.uint();
        reason >= 1 && reason <= static_cast<std::uint64_t>(InspectionReason::exit)) {
        head.reason = static_cast<InspectionReason>(reason);
    }
    head.flags = in.uint();
    head.allocator = in.text();
    head.totals = InspectionTotals::read(in);
    return head;
}

}  // namespace heapscope::format
