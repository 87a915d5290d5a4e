#include "heapscope/tool/debug_info/deferred_dwarf.h"

#include "heapscope/tool/debug_info/gaps.h"

namespace heapscope::tool::debug_info {

DeferredDwarf::DeferredDwarf(const DebugInfo* object, const ElfFile& elf, const ElfFile& shared_elf,
                             SourceMap& map)
    : object_(object), map_(map), sections_(elf), shared_sections_(shared_elf) {}

void DeferredDwarf::index_units() {
    Vector<Range> ranges;
    for (const Unit& unit : reader_->units()) {
        const std::uint32_t number = was_read_.count();
        const bool tells_its_code =
            read_ranges(unit, unit.code_attributes(), ranges) && !ranges.empty();
        was_read_.push_back(!tells_its_code);
        if (!tells_its_code) {
            reader_->read(unit);
            continue;
        }
        for (const Range range : ranges) {
            index_.push_back({map_.in_text(range), number});
        }
    }
    longest_ = sort_by_code<UnitCode>(index_);
}

void DeferredDwarf::read_units_at(std::uint32_t offset) {
    if (!reader_) {
        reader_.emplace(object_, sections_, shared_sections_, map_);
        index_units();
    }
    visit_covering<UnitCode>(index_, longest_, offset, [&](const UnitCode& found) {
        if (!std::exchange(was_read_[found.unit], true)) {
            reader_->read(reader_->units()[found.unit]);
        }
    });
    if (sections_.is_damaged() || shared_sections_.is_damaged()) {
        note_gap(VG_(DebugInfo_get_filename)(object_), Gap::damaged);
    }
}

}  // namespace heapscope::tool::debug_info
