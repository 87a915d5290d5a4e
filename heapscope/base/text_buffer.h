#pragma once

#include <concepts>
#include <string_view>

#include "heapscope/base/percent.h"
#include "heapscope/base/vector.h"

namespace heapscope {

/// Upper-case hexadecimal digits, padded with zeros to `width`.
struct Hex {
    std::uint64_t value;
    unsigned width = 1;
};

struct Spaces {
    std::size_t count;
};

/// Escapes control characters and invalid UTF-8, so that untrusted text prints as one harmless
/// line.
struct OneLine {
    std::string_view text;
};

/// Builds text without the C library.
class TextBuffer {
public:
    TextBuffer() = default;

    template <typename... Parts>
    static TextBuffer of(const Parts&... parts) {
        TextBuffer text;
        (text << ... << parts);
        return text;
    }

    TextBuffer& operator<<(std::string_view text);
    TextBuffer& operator<<(const char* text) { return *this << std::string_view(text); }
    TextBuffer& operator<<(const TextBuffer& text) { return *this << text.view(); }
    TextBuffer& operator<<(char c);
    TextBuffer& operator<<(Hex number);
    TextBuffer& operator<<(Spaces spaces);
    TextBuffer& operator<<(OneLine line);

    template <std::integral Number>
    TextBuffer& operator<<(Number number) {
        const auto bits = static_cast<std::uint64_t>(number);
        return std::cmp_less(number, 0) ? (*this << '-').digits<10>(0 - bits, 1)
                                        : digits<10>(bits, 1);
    }

    /// Appends the value with one to six decimals, and no percent sign.
    TextBuffer& fixed(Percent value, unsigned decimals);

    std::string_view view() const { return {chars_.data(), chars_.size()}; }
    const char* c_str();
    bool empty() const { return chars_.empty(); }
    void clear() { chars_.clear(); }

private:
    template <unsigned Base>
    TextBuffer& digits(std::uint64_t value, unsigned width) {
        const std::size_t first = chars_.size();
        for (; value != 0 || chars_.size() - first < width; value /= Base) {
            chars_.push_back("0123456789ABCDEF"[value % Base]);
        }
        std::reverse(chars_.begin() + first, chars_.end());
        return *this;
    }

    Vector<char> chars_;
};

}  // namespace heapscope
