#pragma once

#include "heapscope/tool/debug_info/elf_file.h"
#include "heapscope/tool/debug_info/entries.h"

namespace heapscope::tool::debug_info {

class DwarfFile;
struct Unit;

struct EntryPosition {
    /// Null if there is no such entry.
    const Unit* unit = nullptr;
    std::uint64_t position = 0;
};

/// One source file's part of `.debug_info`, with what is needed to make sense of its values.
struct Unit {
    const DwarfFile* file = nullptr;
    std::uint64_t start = 0;
    std::uint64_t first_entry = 0;
    std::uint64_t end = 0;
    Encoding encoding;
    std::uint64_t abbreviations_offset = 0;

    Tag tag = Tag::null;
    Value high_pc;
    Value ranges;
    Value line_table;
    Value folder;
    /// In a skeleton unit, the name of the `.dwo` file that holds its entries, in the unit with the
    /// same `split_id`.
    Value split_file;
    std::uint64_t split_id = 0;

    std::uint64_t base_address = 0;
    std::uint64_t string_offsets_base = 0;
    std::uint64_t addresses_base = 0;
    std::uint64_t range_lists_base = 0;
    /// Before DWARF 5, a split unit's ranges stay in the skeleton's file, from this offset on.
    std::uint64_t split_ranges_base = 0;
    std::uint64_t ranges_base = 0;

    bool may_have_code() const { return tag == Tag::compile_unit || tag == Tag::skeleton_unit; }

    /// Loaded at the first use, since a deferred file has many units that are never read.
    Abbreviations::Table abbreviations() const;
    /// The attributes of the unit's first entry that tell what code it covers.
    Entry code_attributes() const;
    /// The entry at a position in the section; without attributes if there is none.
    Entry entry_at(std::uint64_t position) const;
    /// With link-time optimisation, the entry is usually in another unit.
    EntryPosition follow(Value reference) const;
    /// `holder` is the section that the value was read from. Empty if the text cannot be found.
    TextBuffer text(Value value, const Section& holder) const;
    /// 0 if the address cannot be found.
    std::uint64_t address(Value value) const;
};

/// The DWARF sections of one file, and its units.
class DwarfFile {
public:
    /// `shared` is the file that dwz has moved common parts to, or null.
    DwarfFile(const DebugSections& sections, const DwarfFile* shared);
    /// A `.dwo` file, whose addresses are in the file of its skeleton.
    DwarfFile(const DebugSections& sections, const Unit& skeleton);
    DwarfFile(const DwarfFile&) = delete;
    DwarfFile& operator=(const DwarfFile&) = delete;

    std::span<const Unit> units() const { return units_; }
    /// Null if no unit holds that position in `info`.
    const Unit* unit_at(std::uint64_t position) const;
    /// Whether every unit's header made sense.
    bool is_intact() const { return is_intact_; }

    Section info, lines, strings, line_strings, string_offsets, addresses, ranges, range_lists;
    mutable Abbreviations abbreviations;
    const DwarfFile* shared_file = nullptr;

private:
    void read_units(const Unit* skeleton);

    Vector<Unit> units_;
    bool is_intact_ = true;
};

}  // namespace heapscope::tool::debug_info
