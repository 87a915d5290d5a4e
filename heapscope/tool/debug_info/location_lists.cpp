#include "heapscope/tool/debug_info/location_lists.h"

#include "heapscope/tool/debug_info/ranges.h"

namespace heapscope::tool::debug_info {
namespace {

/// Like `read_list_entry`, for the plain pairs of addresses that came before DWARF 5.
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

}  // namespace

dwarf::Expression find_location(const Unit& unit, bool is_split, Cursor list,
                                std::uint64_t address) {
    const bool is_new = unit.encoding.version >= 5;
    std::uint64_t base = unit.base_address;
    const auto read_code = [&] {
        return is_new || is_split ? read_list_entry(ListKind::locations, unit, list, base)
                                  : read_pair(unit, list, base);
    };
    while (const std::optional<Range> code = read_code()) {
        const std::uint64_t bytes = is_new ? list.uleb128() : list.fixed(2);
        if (code->contains(address)) {
            return dwarf::read_expression(list, list.position() + bytes,
                                          unit.encoding.offset_bytes);
        }
        list.skip(bytes);
    }
    return {};
}

}  // namespace heapscope::tool::debug_info
