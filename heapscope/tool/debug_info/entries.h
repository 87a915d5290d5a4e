// The entries of `.debug_info`, and the abbreviations that give their layout.
#pragma once

#include "heapscope/base/hash_index.h"
#include "heapscope/dwarf/constants.h"
#include "heapscope/tool/debug_info/forms.h"

namespace heapscope::tool::debug_info {

using dwarf::Tag;

/// The attributes that lines and inlined calls need.
enum class Attribute : std::uint8_t {
    name,
    linkage_name,
    /// The abstract origin or the specification: another entry for the same function.
    origin,
    low_pc,
    high_pc,
    ranges,
    call_file,
    call_line,
    stmt_list,
    comp_dir,
    dwo_name,
    dwo_id,
    str_offsets_base,
    addr_base,
    rnglists_base,
    gnu_ranges_base,
    other,
};

struct Abbreviation {
    std::uint32_t code = 0;
    Tag tag = Tag::null;
    bool has_children = false;
    std::uint32_t first_field = 0;
    std::uint32_t field_count = 0;
};

class Entry {
public:
    Value& operator[](Attribute attribute) { return values_[index_of(attribute)]; }
    const Value& operator[](Attribute attribute) const { return values_[index_of(attribute)]; }

private:
    std::array<Value, index_of(Attribute::other) + 1> values_;
};

/// The tables of one `.debug_abbrev`.
class Abbreviations {
public:
    struct Table {
        std::uint32_t first = 0;
        std::uint32_t count = 0;
    };

    explicit Abbreviations(const Section& section) : section_(section) {}

    Table load(std::uint64_t offset);

    /// Reads the code that begins an entry. An unknown one fails the cursor.
    Abbreviation read_code(Cursor& cursor, Table table) const;
    /// Like `read_code`, but it does not load the table, which is not worth it for a single entry.
    Abbreviation read_code_alone(Cursor& cursor, std::uint64_t table_offset);
    /// After the code, call one of these two to get past the entry's attributes.
    Entry read_entry(Cursor& cursor, const Abbreviation& abbreviation, Encoding encoding) const;
    void skip_entry(Cursor& cursor, const Abbreviation& abbreviation, Encoding encoding) const;
    /// Leaves the cursor behind the attribute, if the entry has it.
    Value read_attribute(Cursor& cursor, const Abbreviation& abbreviation, Encoding encoding,
                         dwarf::At attribute) const;

private:
    struct Field {
        Attribute attribute;
        dwarf::At number;
        std::uint32_t form;
        std::int64_t implicit_constant;

        friend bool operator==(const Field&, const Field&) = default;

        Value read(Cursor& cursor, Encoding encoding) const {
            return form == implicit_constant_form
                       ? Value{Value::Kind::constant, static_cast<std::uint64_t>(implicit_constant)}
                       : read_value(cursor, form, encoding);
        }
    };

    /// Reads what follows an abbreviation's code in its table.
    Abbreviation read_definition(Cursor& table, std::uint32_t code);
    /// Where these fields are in `fields_`. Units repeat each other's, so each list is kept once.
    std::uint32_t intern(std::span<const Field> fields, std::uint64_t hash);

    Section section_;
    /// The fields of the definition that is being read.
    Vector<Field> new_fields_;
    WordMap<Table> by_offset_;
    Vector<Abbreviation> abbreviations_;
    Vector<Field> fields_;
    HashIndex field_lists_;
};

}  // namespace heapscope::tool::debug_info
