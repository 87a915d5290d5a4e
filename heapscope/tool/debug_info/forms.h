// How DWARF encodes an attribute's value. Section 7.5 of the DWARF 5 standard has the numbers.
#pragma once

#include "heapscope/tool/debug_info/section.h"

namespace heapscope::tool::debug_info {

/// What the sizes of values depend on. Each unit and each line table has its own.
struct Encoding {
    std::uint16_t version = 0;
    std::uint8_t offset_bytes = 4;
    std::uint8_t address_bytes = sizeof(Addr);
};

struct Value {
    /// What `number` is. "Shared" is the file into which dwz moves what several objects repeat.
    enum class Kind : std::uint8_t {
        none,
        constant,
        address,
        address_index,
        /// Into the unit's table of range lists or of location lists.
        list_index,
        /// The position of a block or an expression. It ends where the value does.
        block,
        /// The position of the text in the section that holds the value.
        string_in_place,
        string_offset,
        string_index,
        line_string_offset,
        shared_string_offset,
        reference_in_unit,
        reference_in_section,
        shared_reference,
    };

    Kind kind = Kind::none;
    std::uint64_t number = 0;

    explicit operator bool() const { return kind != Kind::none; }
};

/// The value of this form is in the abbreviation, and takes no room in the entry.
inline constexpr std::uint64_t implicit_constant_form = 0x21;

/// An unknown form fails the cursor.
Value read_value(Cursor& cursor, std::uint64_t form, Encoding encoding);

}  // namespace heapscope::tool::debug_info
