#pragma once

#include "heapscope/dwarf/cursor.h"
#include "heapscope/tool/core.h"

namespace heapscope::tool::debug_info {

/// Bytes of a file that the core has open, laid out as its `DiSlice`. A missing section is empty.
struct Section {
    DiImage* image = nullptr;
    std::uint64_t offset = 0;
    std::uint64_t size = 0;

    std::size_t read_some(std::uint64_t position, std::span<std::uint8_t> into) const {
        return ML_(img_get_some)(into.data(), image, offset + position, into.size());
    }
};

using Cursor = dwarf::Cursor<Section>;

}  // namespace heapscope::tool::debug_info
