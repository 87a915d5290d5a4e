#include "heapscope/tool/debug_info/location_lists.h"

namespace heapscope::tool::debug_info {
namespace {

/// Before DWARF 5 only split files have these, and only the first four.
enum class ListItem : std::uint8_t {
    end_of_list,
    base_addressx,
    startx_endx,
    startx_length,
    offset_pair,
    base_address = 6,
    start_end,
    start_length,
};

/// These two read the code of the next location, and nothing at the end of the list.
std::optional<Range> read_pair(const Unit& unit, Cursor& list, std::uint64_t& base) {
    constexpr std::uint64_t selects_base = ~Addr{0};
    for (;;) {
        const std::uint64_t begin = list.fixed(unit.encoding.address_bytes);
        const std::uint64_t end = list.fixed(unit.encoding.address_bytes);
        if (begin != selects_base) {
            return begin != 0 || end != 0 ? std::optional(Range{base + begin, base + end})
                                          : std::nullopt;
        }
        base = end;
    }
}

std::optional<Range> read_item(const Unit& unit, Cursor& list, std::uint64_t& base) {
    const auto direct = [&] { return list.fixed(unit.encoding.address_bytes); };
    const auto indexed = [&] { return unit.address({Value::Kind::address_index, list.uleb128()}); };
    const auto with_length = [&](std::uint64_t begin) {
        return Range{begin, begin + (unit.encoding.version >= 5 ? list.uleb128() : list.fixed(4))};
    };
    for (;;) {
        switch (ListItem{list.byte()}) {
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
                return std::nullopt;
        }
    }
}

}  // namespace

dwarf::Expression find_location(const Unit& unit, bool is_split, Cursor list,
                                std::uint64_t address) {
    const bool is_new = unit.encoding.version >= 5;
    const auto read_code = is_new || is_split ? read_item : read_pair;
    std::uint64_t base = unit.base_address;
    while (const std::optional<Range> code = read_code(unit, list, base)) {
        const std::uint64_t bytes = is_new ? list.uleb128() : list.fixed(2);
        if (code->begin <= address && address < code->end) {
            return dwarf::read_expression(list, list.position() + bytes,
                                          unit.encoding.offset_bytes);
        }
        list.skip(bytes);
    }
    return {};
}

}  // namespace heapscope::tool::debug_info
