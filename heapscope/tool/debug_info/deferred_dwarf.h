#pragma once

#include "heapscope/tool/debug_info/reader.h"
#include "heapscope/tool/debug_info/section_copies.h"

namespace heapscope::tool::debug_info {

/// An object's DWARF, kept in memory so that each unit is read only when an address in it is named.
class DeferredDwarf {
public:
    DeferredDwarf(const DebugInfo* object, const ElfFile& elf, const ElfFile& shared_elf,
                  SourceMap& map);

    /// Adds the units that describe the code at an offset to the map, unless they are there.
    void read_units_at(std::uint32_t offset);

private:
    struct UnitCode {
        Interval code;
        std::uint32_t unit;
    };

    void index_units();

    const DebugInfo* object_;
    SourceMap& map_;
    SectionCopies sections_;
    SectionCopies shared_sections_;
    std::optional<Reader> reader_;
    Vector<UnitCode> index_;
    std::uint32_t longest_ = 0;
    Vector<bool> was_read_;
};

}  // namespace heapscope::tool::debug_info
