#pragma once

#include "heapscope/base/address_range.h"
#include "heapscope/base/vector.h"

namespace heapscope::inspect {

/// One of the kernel's mappings, from `/proc/self/smaps`.
struct Region {
    enum class Kind : std::uint8_t { anonymous, file, main_stack, program_break };

    AddressRange range;
    Kind kind = Kind::anonymous;
    bool is_accessible = true;
    bool is_code = false;
    /// It was mapped with `MAP_NORESERVE`.
    bool is_unreserved = false;
    std::int64_t resident_bytes = 0;
    std::int64_t swapped_bytes = 0;
};

/// Lowest first. None if the file cannot be read.
Vector<Region> read_regions();

}  // namespace heapscope::inspect
