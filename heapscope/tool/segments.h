// The core's map of the address space.
#pragma once

#include "heapscope/base/address_range.h"
#include "heapscope/base/text.h"
#include "heapscope/base/vector.h"
#include "heapscope/tool/valgrind.h"

namespace heapscope::tool {

inline AddressRange range_of(const NSegment& segment) {
    return {segment.start, segment.end + 1};
}

/// Whether the code is in a shared library whose file name has one of these beginnings.
inline bool is_in_library(Addr code, std::initializer_list<std::string_view> prefixes) {
    const NSegment* segment = VG_(am_find_nsegment)(code);
    const HChar* path = segment != nullptr ? VG_(am_get_filename)(segment) : nullptr;
    const std::string_view name = base_name(path != nullptr ? path : "");
    return is_shared_library(name) && std::ranges::any_of(prefixes, [&](std::string_view prefix) {
               return name.starts_with(prefix);
           });
}

/// `kinds` is a set of `SegKind` bits. `visit` gets a copy, so it may allocate.
template <typename Visit>
void for_each_segment(UInt kinds, Visit visit) {
    Vector<Addr> starts;
    Int count = -64;
    // A negative result is the number of entries needed. Allocating them may add a segment, so this
    // loops.
    while (count < 0) {
        const Int room = 8 - count;
        count = VG_(am_get_segment_starts)(kinds, starts.spare(static_cast<UInt>(room)), room);
    }
    for (const Addr start : starts.slice(0, static_cast<UInt>(count))) {
        if (const NSegment* segment = VG_(am_find_nsegment)(start);
            segment != nullptr && segment->start == start) {
            visit(NSegment(*segment));
        }
    }
}

}  // namespace heapscope::tool
