#include "heapscope/tool/debug_info/entries.h"

namespace heapscope::tool::debug_info {
namespace {

/// The numbers from 0x2000 up are vendor extensions that predate the standard attributes.
Attribute attribute_of(std::uint64_t number) {
    switch (number) {
        case 0x03:
            return Attribute::name;
        case 0x10:
            return Attribute::stmt_list;
        case 0x11:
            return Attribute::low_pc;
        case 0x12:
            return Attribute::high_pc;
        case 0x1b:
            return Attribute::comp_dir;
        case 0x31:
        case 0x47:
            return Attribute::origin;
        case 0x55:
            return Attribute::ranges;
        case 0x58:
            return Attribute::call_file;
        case 0x59:
            return Attribute::call_line;
        case 0x6e:
        case 0x2007:
            return Attribute::linkage_name;
        case 0x72:
            return Attribute::str_offsets_base;
        case 0x73:
        case 0x2133:
            return Attribute::addr_base;
        case 0x74:
            return Attribute::rnglists_base;
        case 0x76:
        case 0x2130:
            return Attribute::dwo_name;
        case 0x2131:
            return Attribute::dwo_id;
        case 0x2132:
            return Attribute::gnu_ranges_base;
        default:
            return Attribute::other;
    }
}

void skip_definition(Cursor& table) {
    // The tag, and whether there are children.
    table.uleb128();
    table.byte();
    for (bool is_last = false; !is_last;) {
        is_last = table.uleb128() == 0;
        if (table.uleb128() == implicit_constant_form) {
            table.sleb128();
        }
    }
}

}  // namespace

std::uint32_t Abbreviations::intern(std::span<const Field> fields, std::uint64_t hash) {
    if (const auto known = field_lists_.find(hash, [&](std::uint32_t first) {
            return first + fields.size() <= fields_.size() &&
                   std::ranges::equal(fields, fields_.slice(first, fields.size()));
        })) {
        return *known;
    }
    const std::uint32_t first = fields_.count();
    field_lists_.insert(hash, first);
    fields_.append(fields);
    return first;
}

Abbreviation Abbreviations::read_definition(Cursor& table, std::uint32_t code) {
    const auto tag = static_cast<Tag>(table.uleb128());
    const bool has_children = table.byte() != 0;
    std::uint64_t hash = 0;
    for (new_fields_.clear();;) {
        const std::uint64_t number = table.uleb128();
        const auto form = static_cast<std::uint32_t>(table.uleb128());
        if (number == 0) {
            break;
        }
        const std::int64_t constant = form == implicit_constant_form ? table.sleb128() : 0;
        new_fields_.push_back(
            {attribute_of(number), static_cast<dwarf::At>(number), form, constant});
        hash = mix_hash(hash, (number << 48) + (static_cast<std::uint64_t>(constant) << 16) + form);
    }
    return {code, tag, has_children, intern(new_fields_, hash), new_fields_.count()};
}

Abbreviations::Table Abbreviations::load(std::uint64_t offset) {
    if (const Table* known = by_offset_.find(offset)) {
        return *known;
    }
    const std::uint32_t first = abbreviations_.count();
    Cursor table(section_, offset);
    while (const auto code = static_cast<std::uint32_t>(table.uleb128())) {
        abbreviations_.push_back(read_definition(table, code));
    }
    return by_offset_[offset] = {first, abbreviations_.count() - first};
}

Abbreviation Abbreviations::read_code_alone(Cursor& cursor, std::uint64_t table_offset) {
    const std::uint64_t wanted = cursor.uleb128();
    if (wanted == 0) {
        return {};
    }
    Cursor table(section_, table_offset);
    while (const auto code = static_cast<std::uint32_t>(table.uleb128())) {
        if (code == wanted) {
            return read_definition(table, code);
        }
        skip_definition(table);
    }
    cursor.fail();
    return {};
}

Abbreviation Abbreviations::read_code(Cursor& cursor, Table table) const {
    const std::uint64_t code = cursor.uleb128();
    if (code == 0) {
        return {};
    }
    const std::span<const Abbreviation> all = abbreviations_.slice(table.first, table.count);
    // Compilers number them from 1, though they need not.
    if (code <= all.size() && all[static_cast<std::size_t>(code) - 1].code == code) {
        return all[static_cast<std::size_t>(code) - 1];
    }
    const auto found = std::ranges::find(all, code, &Abbreviation::code);
    if (found == all.end()) {
        cursor.fail();
        return {};
    }
    return *found;
}

Entry Abbreviations::read_entry(Cursor& cursor, const Abbreviation& abbreviation,
                                Encoding encoding) const {
    Entry entry;
    for (const Field& field : fields_.slice(abbreviation.first_field, abbreviation.field_count)) {
        entry[field.attribute] = field.read(cursor, encoding);
    }
    return entry;
}

void Abbreviations::skip_entry(Cursor& cursor, const Abbreviation& abbreviation,
                               Encoding encoding) const {
    for (const Field& field : fields_.slice(abbreviation.first_field, abbreviation.field_count)) {
        field.read(cursor, encoding);
    }
}

Value Abbreviations::read_attribute(Cursor& cursor, const Abbreviation& abbreviation,
                                    Encoding encoding, dwarf::At attribute) const {
    const std::span<const Field> fields =
        fields_.slice(abbreviation.first_field, abbreviation.field_count);
    const auto found = std::ranges::find(fields, attribute, &Field::number);
    if (found == fields.end()) {
        return {};
    }
    for (const Field& field : std::span(fields.begin(), found)) {
        field.read(cursor, encoding);
    }
    return found->read(cursor, encoding);
}

}  // namespace heapscope::tool::debug_info
