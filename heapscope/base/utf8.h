#pragma once

#include <array>

#include "heapscope/base/text.h"

namespace heapscope {

struct Character {
    char32_t code = 0;
    std::size_t bytes = 1;
    bool valid = false;
};

/// `text` must not be empty.
constexpr Character first_character(std::string_view text) {
    const auto lead = static_cast<unsigned char>(text.front());
    const Character invalid{lead};
    if (lead < 0x80) {
        return {lead, 1, true};
    }
    const std::size_t bytes = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;
    if (lead < 0xc2 || lead > 0xf4 || text.size() < bytes) {
        return invalid;
    }
    char32_t code = lead & (0x7fU >> bytes);
    for (const char next : without_first(first_chars(text, bytes), 1)) {
        if ((next & 0xc0) != 0x80) {
            return invalid;
        }
        code = code << 6 | (next & 0x3f);
    }
    constexpr std::array<char32_t, 5> least{0, 0, 0x80, 0x800, 0x10000};
    const bool valid = code >= least[bytes] && code <= 0x10ffff && (code < 0xd800 || code > 0xdfff);
    return valid ? Character{code, bytes, true} : invalid;
}

/// Whether this is a control character, or a mark that breaks the line or changes the direction of
/// writing.
constexpr bool is_unsafe(char32_t code) {
    return code < 0x20 || (code >= 0x7f && code < 0xa0) || (code >= 0x200b && code <= 0x200f) ||
           (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069) ||
           code == 0xfffe || code == 0xffff;
}

}  // namespace heapscope
