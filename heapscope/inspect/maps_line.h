#pragma once

#include <optional>
#include <string_view>

#include "heapscope/base/address_range.h"

namespace heapscope::inspect {

/// A line of `/proc/self/maps`, or a heading in `smaps`. The texts are parts of the line.
struct MapsLine {
    AddressRange range;
    /// Such as `rw-p`.
    std::string_view permissions;
    std::uint64_t file_offset = 0;
    std::string_view device;
    std::string_view inode;
    std::string_view name;

    bool has(char permission) const {
        return permissions.find(permission) != std::string_view::npos;
    }
};

std::optional<MapsLine> parse_maps_line(std::string_view line);

}  // namespace heapscope::inspect
