#pragma once

#include <algorithm>
#include <cstdint>
#include <iterator>

namespace heapscope {

inline constexpr std::uintptr_t word_bytes = sizeof(std::uintptr_t);

/// Addresses have at most this many bits on arm64, and fewer on amd64 unless a program asks for
/// more.
inline constexpr std::uint64_t highest_address = (std::uint64_t{1} << 52) - 1;

/// The size of the system's pages is known only at run time, but it is always a multiple of this.
inline constexpr std::uintptr_t smallest_page_bytes = 4096;

/// The addresses from `begin` up to, but not including, `end`.
struct AddressRange {
    std::uintptr_t begin = 0;
    std::uintptr_t end = 0;

    static AddressRange of(const void* address, std::size_t bytes) {
        const auto first = reinterpret_cast<std::uintptr_t>(address);
        return {first, first + bytes};
    }

    constexpr bool empty() const { return end <= begin; }
    constexpr std::uintptr_t size() const { return empty() ? 0 : end - begin; }
    constexpr bool contains(std::uintptr_t address) const {
        return begin <= address && address < end;
    }
    constexpr AddressRange within(AddressRange other) const {
        return {std::max(begin, other.begin), std::min(end, other.end)};
    }
    /// Rounds the range outwards to whole pages.
    constexpr AddressRange widened_to(std::uintptr_t page_bytes) const {
        return {begin & ~(page_bytes - 1), (end + page_bytes - 1) & ~(page_bytes - 1)};
    }
    /// Rounds the range inwards to aligned words.
    constexpr AddressRange whole_words() const {
        return {(begin + word_bytes - 1) & -word_bytes, end & -word_bytes};
    }

    friend bool operator==(const AddressRange&, const AddressRange&) = default;
};

/// Returns the item whose `range` contains the address, or null. The ranges must be sorted and must
/// not overlap.
template <typename Items, typename Item = std::ranges::range_value_t<Items>>
const Item* item_at(const Items& items, std::uintptr_t address,
                    AddressRange Item::*range = &Item::range) {
    const auto found = std::ranges::upper_bound(
        items, address, {}, [=](const Item& item) { return (item.*range).end; });
    return found != items.end() && ((*found).*range).contains(address) ? &*found : nullptr;
}

}  // namespace heapscope
