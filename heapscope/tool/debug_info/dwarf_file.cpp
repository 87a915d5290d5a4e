#include "heapscope/tool/debug_info/dwarf_file.h"

namespace heapscope::tool::debug_info {
namespace {

enum class UnitType : std::uint8_t { compile = 1, type, partial, skeleton, split, split_type };

/// Reads what follows the length, and returns the offset of the unit's abbreviations.
std::uint64_t read_header(Cursor& cursor, Unit& unit) {
    Encoding& encoding = unit.encoding;
    std::uint64_t abbreviations = 0;
    encoding.version = static_cast<std::uint16_t>(cursor.fixed(2));
    if (encoding.version < 5) {
        abbreviations = cursor.fixed(encoding.offset_bytes);
        encoding.address_bytes = cursor.byte();
    } else {
        const UnitType type{cursor.byte()};
        encoding.address_bytes = cursor.byte();
        abbreviations = cursor.fixed(encoding.offset_bytes);
        if (type == UnitType::skeleton || type == UnitType::split) {
            unit.split_id = cursor.fixed(8);
        } else if (type == UnitType::type || type == UnitType::split_type) {
            cursor.skip(8U + encoding.offset_bytes);
        }
    }
    if (encoding.version < 2 || encoding.version > 5 || encoding.address_bytes != sizeof(Addr)) {
        cursor.fail();
    }
    unit.first_entry = cursor.position();
    return abbreviations;
}

void take_attributes(Unit& unit, const Entry& root) {
    unit.high_pc = root[Attribute::high_pc];
    unit.ranges = root[Attribute::ranges];
    unit.line_table = root[Attribute::stmt_list];
    unit.folder = root[Attribute::comp_dir];
    unit.split_file = root[Attribute::dwo_name];
    unit.split_id = root[Attribute::dwo_id] ? root[Attribute::dwo_id].number : unit.split_id;
    unit.string_offsets_base = root[Attribute::str_offsets_base].number;
    unit.addresses_base = root[Attribute::addr_base].number;
    unit.range_lists_base = root[Attribute::rnglists_base].number;
    unit.split_ranges_base = root[Attribute::gnu_ranges_base].number;
    unit.base_address = unit.address(root[Attribute::low_pc]);
}

void inherit(Unit& unit, const Unit& skeleton) {
    unit.base_address = skeleton.base_address;
    unit.addresses_base = skeleton.addresses_base;
    unit.ranges_base = skeleton.split_ranges_base;
    if (unit.encoding.version >= 5) {
        // A split file has one table of each kind, right after that table's header.
        const std::uint64_t length_bytes = unit.encoding.offset_bytes == 8 ? 12 : 4;
        unit.string_offsets_base = length_bytes + 4;
        unit.range_lists_base = length_bytes + 8;
    }
}

}  // namespace

Abbreviations::Table Unit::abbreviations() const {
    return file->abbreviations.load(abbreviations_offset);
}

Entry Unit::code_attributes() const {
    Entry entry;
    entry[Attribute::low_pc] = {Value::Kind::constant, base_address};
    entry[Attribute::high_pc] = high_pc;
    entry[Attribute::ranges] = ranges;
    return entry;
}

Entry Unit::entry_at(std::uint64_t position) const {
    Cursor cursor(file->info, position);
    const Abbreviation abbreviation = file->abbreviations.read_code(cursor, abbreviations());
    return file->abbreviations.read_entry(cursor, abbreviation, encoding);
}

EntryPosition Unit::follow(Value reference) const {
    switch (reference.kind) {
        case Value::Kind::reference_in_unit:
            return {this, start + reference.number};
        case Value::Kind::reference_in_section:
            return {file->unit_at(reference.number), reference.number};
        case Value::Kind::shared_reference: {
            const DwarfFile* shared = file->shared_file;
            return {shared != nullptr ? shared->unit_at(reference.number) : nullptr,
                    reference.number};
        }
        default:
            return {};
    }
}

TextBuffer Unit::text(Value value, const Section& holder) const {
    switch (value.kind) {
        case Value::Kind::string_in_place:
            return Cursor(holder, value.number).text();
        case Value::Kind::string_offset:
            return Cursor(file->strings, value.number).text();
        case Value::Kind::line_string_offset:
            return Cursor(file->line_strings, value.number).text();
        case Value::Kind::shared_string_offset:
            return file->shared_file != nullptr
                       ? Cursor(file->shared_file->strings, value.number).text()
                       : TextBuffer();
        case Value::Kind::string_index: {
            Cursor table(file->string_offsets,
                         string_offsets_base + value.number * encoding.offset_bytes);
            const std::uint64_t offset = table.fixed(encoding.offset_bytes);
            return table.failed() ? TextBuffer() : Cursor(file->strings, offset).text();
        }
        default:
            return {};
    }
}

std::uint64_t Unit::address(Value value) const {
    if (value.kind != Value::Kind::address_index) {
        return value.number;
    }
    return Cursor(file->addresses, addresses_base + value.number * encoding.address_bytes)
        .fixed(encoding.address_bytes);
}

DwarfFile::DwarfFile(const DebugSections& sections, const DwarfFile* shared)
    : info(sections.debug_section("info")),
      lines(sections.debug_section("line")),
      strings(sections.debug_section("str")),
      line_strings(sections.debug_section("line_str")),
      string_offsets(sections.debug_section("str_offsets")),
      addresses(sections.debug_section("addr")),
      ranges(sections.debug_section("ranges")),
      range_lists(sections.debug_section("rnglists")),
      abbreviations(sections.debug_section("abbrev")),
      shared_file(shared) {
    read_units(nullptr);
}

DwarfFile::DwarfFile(const DebugSections& sections, const Unit& skeleton)
    : info(sections.debug_section("info.dwo")),
      strings(sections.debug_section("str.dwo")),
      string_offsets(sections.debug_section("str_offsets.dwo")),
      addresses(skeleton.file->addresses),
      ranges(skeleton.file->ranges),
      range_lists(sections.debug_section("rnglists.dwo")),
      abbreviations(sections.debug_section("abbrev.dwo")) {
    read_units(&skeleton);
}

void DwarfFile::read_units(const Unit* skeleton) {
    for (std::uint64_t start = 0; start < info.size;) {
        Unit unit;
        unit.file = this;
        unit.start = start;
        Cursor cursor(info, start);
        start = unit.end = cursor.read_length(unit.encoding.offset_bytes);
        if (cursor.failed() || unit.end > info.size) {
            is_intact_ = false;
            return;
        }
        unit.abbreviations_offset = read_header(cursor, unit);
        if (!cursor.failed()) {
            const Abbreviation root =
                abbreviations.read_code_alone(cursor, unit.abbreviations_offset);
            unit.tag = root.tag;
            take_attributes(unit, abbreviations.read_entry(cursor, root, unit.encoding));
        }
        if (cursor.failed()) {
            is_intact_ = false;
            continue;
        }
        if (skeleton != nullptr) {
            inherit(unit, *skeleton);
        }
        units_.push_back(unit);
    }
}

const Unit* DwarfFile::unit_at(std::uint64_t position) const {
    const Unit* unit = std::ranges::upper_bound(units_, position, {}, &Unit::end);
    return unit != units_.end() && position >= unit->first_entry ? unit : nullptr;
}

}  // namespace heapscope::tool::debug_info
