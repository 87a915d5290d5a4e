#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

namespace heapscope::tool::debug_info {

/// Addresses as the object file has them, without `end`.
struct Range {
    std::uint64_t begin;
    std::uint64_t end;

    bool contains(std::uint64_t address) const { return begin <= address && address < end; }
};

/// Code in an object's `.text`, as a distance from that section's start.
struct Interval {
    std::uint32_t begin = 0;
    std::uint32_t bytes = 0;
};

/// Sorts items that have an interval named `code`, and returns the size of the longest.
template <typename Item>
std::uint32_t sort_by_code(std::span<Item> items) {
    std::ranges::sort(items, {}, [](const Item& item) { return item.code.begin; });
    std::uint32_t longest = 0;
    for (const Item& item : items) {
        longest = std::max(longest, item.code.bytes);
    }
    return longest;
}

/// Visits the sorted items that cover an offset, from the one that begins last. They may overlap.
template <typename Item, typename Visit>
void visit_covering(std::span<Item> items, std::uint32_t longest, std::uint32_t offset,
                    Visit visit) {
    auto at = std::ranges::upper_bound(items, offset, {},
                                       [](const Item& item) { return item.code.begin; });
    while (at != items.begin() && offset - (--at)->code.begin < longest) {
        if (offset - at->code.begin < at->code.bytes) {
            visit(*at);
        }
    }
}

}  // namespace heapscope::tool::debug_info
