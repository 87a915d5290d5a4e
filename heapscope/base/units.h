// Numbers as users type them. Each parser gives nothing for bad text or a value past 63 bits.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace heapscope {

std::optional<std::uint64_t> parse_count(std::string_view text);

/// A number with an optional fraction, times `scale`, rounded down.
std::optional<std::uint64_t> parse_scaled(std::string_view text, std::uint64_t scale);

/// `512`, `1.5K`, `64mb`, `2 GiB`: bytes, in powers of 1024.
std::optional<std::uint64_t> parse_size(std::string_view text);

/// `250ms`, `1.5s`, `10m`, `2h`, `1d`, or plain seconds: microseconds.
std::optional<std::uint64_t> parse_duration_us(std::string_view text);

}  // namespace heapscope
