#pragma once

#include "heapscope/dwarf/cursor.h"
#include "heapscope/tool/core.h"
#include "heapscope/tool/debug_info/section_copy.h"

namespace heapscope::tool::debug_info {

/// Bytes of a file that the core has open, or of a copy in memory. A missing section is empty.
struct Section {
    DiImage* image = nullptr;
    std::uint64_t offset = 0;
    std::uint64_t size = 0;
    /// Used where there is no image.
    SectionCopy* copy = nullptr;

    std::size_t read_some(std::uint64_t position, std::span<std::uint8_t> into) const {
        return image != nullptr
                   ? ML_(img_get_some)(into.data(), image, offset + position, into.size())
                   : copy->read_some(static_cast<std::size_t>(position), into);
    }
};

using Cursor = dwarf::Cursor<Section>;

/// ELF's numbers.
enum class Compression : std::uint32_t { none, zlib, zstd };

class DebugSections {
public:
    /// The contents of `.debug_NAME`, or of the older `.zdebug_NAME`, uncompressed.
    virtual Section debug_section(std::string_view name) const = 0;

protected:
    ~DebugSections() = default;
};

}  // namespace heapscope::tool::debug_info
