// The numbers of the tags and attributes that are read, from section 7.5 of the DWARF 5 standard.
#pragma once

#include <cstdint>

namespace heapscope::dwarf {

// clang-format off
enum class Tag : std::uint16_t {
    /// Ends a list of children.
    null = 0,
    array_type = 0x01, class_type, enumeration_type = 0x04, formal_parameter, lexical_block = 0x0b,
    pointer_type = 0x0f, reference_type, compile_unit, structure_type = 0x13, type_alias = 0x16,
    union_type, inlined_subroutine = 0x1d, subrange_type = 0x21, const_type = 0x26,
    subprogram = 0x2e, variable = 0x34, volatile_type, restrict_type = 0x37, name_space = 0x39,
    rvalue_reference_type = 0x42, atomic_type = 0x47, skeleton_unit = 0x4a,
};

/// Attributes.
enum class At : std::uint16_t {
    sibling = 0x01, location, name, byte_size = 0x0b, language = 0x13, lower_bound = 0x22,
    upper_bound = 0x2f, abstract_origin = 0x31, artificial = 0x34, count = 0x37, decl_file = 0x3a,
    decl_line, declaration, frame_base = 0x40, type = 0x49, data_location = 0x50,
    signature = 0x69, loclists_base = 0x8c,
};
// clang-format on

}  // namespace heapscope::dwarf
