#pragma once

#include <algorithm>
#include <array>
#include <bit>

#include "heapscope/base/text_buffer.h"

namespace heapscope::dwarf {

/// Reads a section through a small window, so that a large one is never in memory at once. After a
/// read past the end, `failed` holds and every value is 0.
///
/// A `Section` has a `size`, and `read_some(position, into)`, which gives the count that it read,
/// or 0 if it cannot.
template <typename Section>
class Cursor {
public:
    Cursor(const Section& section, std::uint64_t position) : section_(section) { seek(position); }

    std::uint64_t position() const { return window_position_ + next_; }
    bool failed() const { return failed_; }

    void fail() {
        failed_ = true;
        window_position_ = section_.size;
        next_ = filled_ = 0;
    }

    void seek(std::uint64_t position) {
        if (failed_ || position > section_.size) {
            fail();
            return;
        }
        window_position_ = position;
        next_ = filled_ = 0;
    }

    void skip(std::uint64_t bytes) {
        if (bytes <= filled_ - next_) {
            next_ += static_cast<std::size_t>(bytes);
        } else {
            seek(position() + std::min(bytes, section_.size + 1));
        }
    }

    std::uint8_t byte() { return next_ < filled_ || refill() ? window_[next_++] : 0; }

    /// An unsigned number of up to eight bytes, in this machine's byte order.
    std::uint64_t fixed(unsigned bytes) {
        std::uint64_t value = 0;
        for (unsigned i = 0; i < bytes; ++i) {
            const unsigned place = std::endian::native == std::endian::little ? i : bytes - 1 - i;
            value |= std::uint64_t{byte()} << (8 * place);
        }
        return value;
    }

    std::uint64_t uleb128() {
        const std::uint8_t first = byte();
        return first < 0x80 ? first : rest_of_leb128(first, false);
    }

    std::int64_t sleb128() { return static_cast<std::int64_t>(rest_of_leb128(byte(), true)); }

    /// The text up to a null character.
    TextBuffer text() {
        TextBuffer result;
        while (const std::uint8_t next = byte()) {
            result << static_cast<char>(next);
        }
        return result;
    }

    void read(std::span<std::uint8_t> into) {
        for (std::uint8_t& next : into) {
            next = byte();
        }
    }

    template <typename Record>
    Record record() {
        Record value;
        read({reinterpret_cast<std::uint8_t*>(&value), sizeof value});
        return value;
    }

    /// Reads the length that begins a unit or a line table, which also tells the size of its
    /// offsets. Returns where it ends.
    std::uint64_t read_length(std::uint8_t& offset_bytes) {
        constexpr std::uint64_t marks_64_bit_format = 0xffffffff;
        std::uint64_t length = fixed(4);
        offset_bytes = length == marks_64_bit_format ? 8 : 4;
        length = length == marks_64_bit_format ? fixed(8) : length;
        if (length > UINT64_MAX - position()) {
            fail();
        }
        return position() + length;
    }

private:
    [[gnu::noinline]] bool refill() {
        const std::uint64_t start = position();
        if (start >= section_.size) {
            fail();
            return false;
        }
        const auto wanted = static_cast<std::size_t>(
            std::min<std::uint64_t>(window_.size(), section_.size - start));
        filled_ = section_.read_some(start, {window_.data(), wanted});
        window_position_ = start;
        next_ = 0;
        if (filled_ == 0) {
            fail();
        }
        return !failed_;
    }

    std::uint64_t rest_of_leb128(std::uint8_t first, bool is_signed) {
        std::uint64_t value = first & 0x7f;
        unsigned bits = 7;
        std::uint8_t last = first;
        for (; last >= 0x80; bits = std::min(bits + 7, 64U)) {
            last = byte();
            value |= bits < 64 ? std::uint64_t{last & 0x7fU} << bits : 0;
        }
        const bool is_negative = is_signed && (last & 0x40) != 0;
        return is_negative && bits < 64 ? value | ~std::uint64_t{0} << bits : value;
    }

    Section section_;
    std::uint64_t window_position_ = 0;
    std::size_t next_ = 0;
    std::size_t filled_ = 0;
    bool failed_ = false;
    std::array<std::uint8_t, 512> window_;
};

}  // namespace heapscope::dwarf
