#include "heapscope/base/text_buffer.h"

#include "heapscope/base/utf8.h"

namespace heapscope {

TextBuffer& TextBuffer::operator<<(std::string_view text) {
    chars_.append(text);
    return *this;
}

TextBuffer& TextBuffer::operator<<(char c) {
    chars_.push_back(c);
    return *this;
}

TextBuffer& TextBuffer::operator<<(Hex number) {
    return digits<16>(number.value, number.width);
}

TextBuffer& TextBuffer::operator<<(Spaces spaces) {
    chars_.grow_to(chars_.size() + spaces.count, ' ');
    return *this;
}

TextBuffer& TextBuffer::operator<<(OneLine line) {
    if (std::ranges::all_of(line.text, [](char c) { return c >= ' ' && c <= '~'; })) {
        return *this << line.text;
    }
    for (std::string_view rest = line.text; !rest.empty();) {
        const Character next = first_character(rest);
        const std::size_t length = next.valid && !is_unsafe(next.code) ? next.bytes : 0;
        if (length > 0) {
            *this << first_chars(rest, length);
        } else if (rest[0] == '\n') {
            *this << "\\n";
        } else {
            *this << "\\x" << Hex{static_cast<unsigned char>(rest[0]), 2};
        }
        rest.remove_prefix(std::max<std::size_t>(length, 1));
    }
    return *this;
}

TextBuffer& TextBuffer::fixed(Percent value, unsigned decimals) {
    std::uint64_t scale = 1;
    for (unsigned i = 0; i < decimals; ++i) {
        scale *= 10;
    }
    const std::uint64_t rounded = (value.millionths * scale + Percent::one / 2) / Percent::one;
    return (*this << rounded / scale << '.').digits<10>(rounded % scale, decimals);
}

const char* TextBuffer::c_str() {
    *chars_.spare(1) = '\0';
    return chars_.data();
}

}  // namespace heapscope
