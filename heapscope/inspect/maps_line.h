#pragma once

#include <optional>
#include <string_view>

#include "heapscope/base/address_range.h"
#include "heapscope/base/text_buffer.h"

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

/// Appends a mapping. If the kernel merges two mappings while the file is being read, their
/// addresses are listed twice, and the later entry wins.
template <typename Mapping>
void add_mapping(const Mapping& mapping, Vector<Mapping>& mappings) {
    while (!mappings.empty() && mappings.back().range.end > mapping.range.begin) {
        mappings.shrink_to(mappings.size() - 1);
    }
    mappings.push_back(mapping);
}

/// The process's mappings, lowest first. Their texts lie in `text`.
Vector<MapsLine> read_maps(TextBuffer& text);
/// The same for the text of any process's `maps`.
Vector<MapsLine> parse_maps(std::string_view lines);

}  // namespace heapscope::inspect
