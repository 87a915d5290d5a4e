#include "heapscope/tool/debug_info/ranges.h"

namespace heapscope::tool::debug_info {
namespace {

enum class ListItem : std::uint8_t {
    end_of_list,
    base_addressx,
    startx_endx,
    startx_length,
    offset_pair,
    base_address,
    start_end,
    start_length,
};

/// `.debug_ranges`, before DWARF 5.
bool read_pairs(const Unit& unit, std::uint64_t offset, Vector<Range>& ranges) {
    constexpr std::uint64_t selects_base = ~Addr{0};
    Cursor cursor(unit.file->ranges, unit.ranges_base + offset);
    for (std::uint64_t base = unit.base_address;;) {
        const std::uint64_t begin = cursor.fixed(unit.encoding.address_bytes);
        const std::uint64_t end = cursor.fixed(unit.encoding.address_bytes);
        // Two zeros end the list. GCC also writes them first, for an empty range at the unit's
        // start.
        if (begin == 0 && end == 0 && (!ranges.empty() || base == 0 || cursor.failed())) {
            return !cursor.failed();
        }
        if (begin == selects_base) {
            base = end;
        } else if (end != 0) {
            ranges.push_back({base + begin, base + end});
        }
    }
}

/// `.debug_rnglists`.
bool read_list(const Unit& unit, Value list, Vector<Range>& ranges) {
    const Encoding encoding = unit.encoding;
    const bool is_index = list.kind == Value::Kind::list_index;
    Cursor cursor(
        unit.file->range_lists,
        is_index ? unit.range_lists_base + list.number * encoding.offset_bytes : list.number);
    if (is_index) {
        cursor.seek(unit.range_lists_base + cursor.fixed(encoding.offset_bytes));
    }
    const auto direct = [&] { return cursor.fixed(encoding.address_bytes); };
    const auto indexed = [&] {
        return unit.address({Value::Kind::address_index, cursor.uleb128()});
    };
    const auto add_with_length = [&](std::uint64_t begin) {
        ranges.push_back({begin, begin + cursor.uleb128()});
    };
    for (std::uint64_t base = unit.base_address;;) {
        switch (ListItem{cursor.byte()}) {
            case ListItem::end_of_list:
                return !cursor.failed();
            case ListItem::base_addressx:
                base = indexed();
                break;
            case ListItem::base_address:
                base = direct();
                break;
            case ListItem::startx_endx:
                ranges.push_back({indexed(), indexed()});
                break;
            case ListItem::start_end:
                ranges.push_back({direct(), direct()});
                break;
            case ListItem::offset_pair:
                ranges.push_back({base + cursor.uleb128(), base + cursor.uleb128()});
                break;
            case ListItem::startx_length:
                add_with_length(indexed());
                break;
            case ListItem::start_length:
                add_with_length(direct());
                break;
            default:
                return false;
        }
    }
}

}  // namespace

bool read_ranges(const Unit& unit, const Entry& entry, Vector<Range>& ranges) {
    ranges.clear();
    if (const Value list = entry[Attribute::ranges]) {
        return unit.encoding.version >= 5 ? read_list(unit, list, ranges)
                                          : read_pairs(unit, list.number, ranges);
    }
    if (const Value high = entry[Attribute::high_pc]) {
        const std::uint64_t low = unit.address(entry[Attribute::low_pc]);
        ranges.push_back(
            {low, high.kind == Value::Kind::constant ? low + high.number : unit.address(high)});
    }
    return true;
}

}  // namespace heapscope::tool::debug_info
