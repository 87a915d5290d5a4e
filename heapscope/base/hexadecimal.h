#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace heapscope {

/// Lower-case digits without a prefix, as in `/proc`.
inline std::optional<std::uintptr_t> parse_hexadecimal(std::string_view text) {
    std::uintptr_t value = 0;
    // `std::from_chars` would make the preloaded library export a table of the C++ runtime's.
    for (const char c : text) {
        const std::size_t digit = std::string_view("0123456789abcdef").find(c);
        if (digit == std::string_view::npos) {
            return std::nullopt;
        }
        value = value * 16 + digit;
    }
    return text.empty() ? std::nullopt : std::optional(value);
}

}  // namespace heapscope
