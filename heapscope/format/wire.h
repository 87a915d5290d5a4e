// The profile's scalar encodings.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

namespace heapscope::format {

using Bytes = std::span<const std::uint8_t>;

inline constexpr std::size_t max_uint_bytes = 10;

// The put functions need room at `out`, and return the position after what they wrote.

inline std::uint8_t* put_uint(std::uint8_t* out, std::uint64_t value) {
    for (; value >= 0x80; value >>= 7) {
        *out++ = static_cast<std::uint8_t>(value | 0x80);
    }
    *out++ = static_cast<std::uint8_t>(value);
    return out;
}

inline std::uint8_t* put_sint(std::uint8_t* out, std::int64_t value) {
    return put_uint(
        out, (static_cast<std::uint64_t>(value) << 1) ^ static_cast<std::uint64_t>(value >> 63));
}

template <typename Word>
std::uint8_t* put_fixed(std::uint8_t* out, Word value) {
    for (std::size_t byte = 0; byte < sizeof(Word); ++byte) {
        *out++ = static_cast<std::uint8_t>(value >> (8 * byte));
    }
    return out;
}

template <typename Word>
Word get_fixed(const std::uint8_t* in) {
    Word value = 0;
#pragma GCC unroll 8
    for (std::size_t byte = 0; byte < sizeof(Word); ++byte) {
        value |= static_cast<Word>(in[byte]) << (8 * byte);
    }
    return value;
}

/// Reads a payload. Once a read fails, all further ones give zero, so that callers test `ok()`
/// once for each item and not after each number.
class Cursor {
public:
    explicit Cursor(Bytes bytes) : next_(bytes.data()), end_(bytes.data() + bytes.size()) {}

    std::uint64_t uint() {
        std::uint64_t value = 0;
        for (unsigned shift = 0; shift < 64 && next_ != end_; shift += 7) {
            const std::uint8_t byte = *next_++;
            value |= static_cast<std::uint64_t>(byte & 0x7f) << shift;
            if (byte < 0x80) {
                return value;
            }
        }
        return fail();
    }

    std::int64_t sint() {
        const std::uint64_t folded = uint();
        return static_cast<std::int64_t>((folded >> 1) ^ (0 - (folded & 1)));
    }

    /// Reads the length of a list. Each item takes at least a byte, so a length beyond the
    /// remaining bytes is an error.
    std::size_t count() {
        const std::uint64_t value = uint();
        return static_cast<std::size_t>(value <= remaining() ? value : fail());
    }

    std::string_view text() {
        const std::size_t length = count();
        const std::string_view value{reinterpret_cast<const char*>(next_), length};
        next_ += length;
        return value;
    }

    std::size_t remaining() const { return static_cast<std::size_t>(end_ - next_); }
    Bytes rest() const { return {next_, end_}; }
    bool ok() const { return ok_; }

private:
    std::uint64_t fail() {
        ok_ = false;
        next_ = end_;
        return 0;
    }

    const std::uint8_t* next_;
    const std::uint8_t* end_;
    bool ok_ = true;
};

}  // namespace heapscope::format
