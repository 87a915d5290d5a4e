#include "heapscope/tool/debug_info/forms.h"

namespace heapscope::tool::debug_info {
namespace {

// clang-format off
enum Form : std::uint64_t {
    addr = 0x01, block2 = 0x03, block4, data2, data4, data8, string, block, block1, data1, flag,
    sdata, strp, udata, ref_addr, ref1, ref2, ref4, ref8, ref_udata, indirect, sec_offset, exprloc,
    flag_present, strx, addrx, ref_sup4, strp_sup, data16, line_strp, ref_sig8, implicit_const,
    loclistx, rnglistx, ref_sup8, strx1, strx2, strx3, strx4, addrx1, addrx2, addrx3, addrx4,
    gnu_addr_index = 0x1f01, gnu_str_index,
    gnu_ref_alt = 0x1f20, gnu_strp_alt,
};
// clang-format on

static_assert(implicit_const == implicit_constant_form && addrx4 == 0x2c);

Value skip(Cursor& cursor, std::uint64_t bytes) {
    cursor.skip(bytes);
    return {};
}

Value pass_block(Cursor& cursor, std::uint64_t bytes) {
    const Value value{Value::Kind::block, cursor.position()};
    cursor.skip(bytes);
    return value;
}

}  // namespace

Value read_value(Cursor& cursor, std::uint64_t form, Encoding encoding) {
    using enum Value::Kind;
    while (form == indirect) {
        form = cursor.uleb128();
    }
    switch (form) {
        case data1:
        case flag:
            return {constant, cursor.byte()};
        case data2:
            return {constant, cursor.fixed(2)};
        case data4:
            return {constant, cursor.fixed(4)};
        case data8:
            return {constant, cursor.fixed(8)};
        case sdata:
            return {constant, static_cast<std::uint64_t>(cursor.sleb128())};
        case udata:
            return {constant, cursor.uleb128()};
        case sec_offset:
            return {constant, cursor.fixed(encoding.offset_bytes)};
        case flag_present:
            return {constant, 1};

        case addr:
            return {address, cursor.fixed(encoding.address_bytes)};
        case addrx:
        case gnu_addr_index:
            return {address_index, cursor.uleb128()};
        case addrx1:
        case addrx2:
        case addrx3:
        case addrx4:
            return {address_index, cursor.fixed(static_cast<unsigned>(form - addrx1 + 1))};
        case loclistx:
        case rnglistx:
            return {list_index, cursor.uleb128()};

        case string: {
            const Value value{string_in_place, cursor.position()};
            while (cursor.byte() != 0) {
            }
            return value;
        }
        case strp:
            return {string_offset, cursor.fixed(encoding.offset_bytes)};
        case line_strp:
            return {line_string_offset, cursor.fixed(encoding.offset_bytes)};
        case strp_sup:
        case gnu_strp_alt:
            return {shared_string_offset, cursor.fixed(encoding.offset_bytes)};
        case strx:
        case gnu_str_index:
            return {string_index, cursor.uleb128()};
        case strx1:
        case strx2:
        case strx3:
        case strx4:
            return {string_index, cursor.fixed(static_cast<unsigned>(form - strx1 + 1))};

        case ref1:
        case ref2:
        case ref4:
        case ref8:
            return {reference_in_unit, cursor.fixed(1U << (form - ref1))};
        case ref_udata:
            return {reference_in_unit, cursor.uleb128()};
        case ref_addr:
            return {reference_in_section,
                    cursor.fixed(encoding.version == 2 ? encoding.address_bytes
                                                       : encoding.offset_bytes)};
        case ref_sup4:
            return {shared_reference, cursor.fixed(4)};
        case ref_sup8:
            return {shared_reference, cursor.fixed(8)};
        case gnu_ref_alt:
            return {shared_reference, cursor.fixed(encoding.offset_bytes)};

        case block1:
            return pass_block(cursor, cursor.byte());
        case block2:
            return pass_block(cursor, cursor.fixed(2));
        case block4:
            return pass_block(cursor, cursor.fixed(4));
        case Form::block:
        case exprloc:
            return pass_block(cursor, cursor.uleb128());
        case ref_sig8:
            return skip(cursor, 8);
        case data16:
            return skip(cursor, 16);
        default:
            cursor.fail();
            return {};
    }
}

}  // namespace heapscope::tool::debug_info
