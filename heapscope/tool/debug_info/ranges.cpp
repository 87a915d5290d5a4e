#include "heapscope/tool/debug_info/ranges.h"

namespace heapscope::tool::debug_info {
namespace {

/// The kinds of entry, numbered as in a list of ranges.
enum class ListItem : std::uint8_t {
    end_of_list,
    base_addressx,
    startx_endx,
    startx_length,
    offset_pair,
    base_address,
    start_end,
    start_length,
    default_location = 0xff,
};

/// A list of locations has one more kind of entry, which moves the numbers of the last three up.
ListItem read_item(ListKind kind, Cursor& list) {
    constexpr std::uint8_t default_location = 5;
    const std::uint8_t number = list.byte();
    if (kind == ListKind::ranges || number < default_location) {
        return ListItem{number};
    }
    return number == default_location ? ListItem::default_location
                                      : static_cast<ListItem>(number - 1);
}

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
    std::uint64_t base = unit.base_address;
    while (const std::optional<Range> range =
               read_list_entry(ListKind::ranges, unit, cursor, base)) {
        ranges.push_back(*range);
    }
    return !cursor.failed();
}

}  // namespace

std::optional<Range> read_list_entry(ListKind kind, const Unit& unit, Cursor& list,
                                     std::uint64_t& base) {
    const auto direct = [&] { return list.fixed(unit.encoding.address_bytes); };
    const auto indexed = [&] { return unit.address({Value::Kind::address_index, list.uleb128()}); };
    const auto with_length = [&](std::uint64_t begin) {
        return Range{begin, begin + (unit.encoding.version >= 5 ? list.uleb128() : list.fixed(4))};
    };
    for (;;) {
        switch (read_item(kind, list)) {
            case ListItem::end_of_list:
                return std::nullopt;
            case ListItem::base_addressx:
                base = indexed();
                break;
            case ListItem::base_address:
                base = direct();
                break;
            case ListItem::startx_endx:
                return Range{indexed(), indexed()};
            case ListItem::start_end:
                return Range{direct(), direct()};
            case ListItem::offset_pair:
                return Range{base + list.uleb128(), base + list.uleb128()};
            case ListItem::startx_length:
                return with_length(indexed());
            case ListItem::start_length:
                return with_length(direct());
            default:
                list.fail();
                return std::nullopt;
        }
    }
}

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
