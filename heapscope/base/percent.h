#pragma once

#include <cstdint>

namespace heapscope {

/// A percentage from 0 to 100. It is fixed-point, because native mode must not raise the program's
/// floating-point flags.
struct Percent {
    static constexpr std::uint64_t one = 1'000'000;
    static constexpr std::uint64_t whole = 100 * one;

    std::uint64_t millionths = 0;

    /// Rounded down.
    std::uint64_t of(std::uint64_t amount) const {
        return amount / whole * millionths + amount % whole * millionths / whole;
    }
};

}  // namespace heapscope
