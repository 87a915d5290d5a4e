// Slices of text that clamp where `substr` would throw, for code that has no exceptions.
#pragma once

#include <algorithm>
#include <string_view>

namespace heapscope {

constexpr std::string_view first_chars(std::string_view text, std::size_t count) {
    return {text.data(), std::min(count, text.size())};
}

constexpr std::string_view without_first(std::string_view text, std::size_t count) {
    text.remove_prefix(std::min(count, text.size()));
    return text;
}

/// Removes `prefix` from the front of `text` if it is there.
constexpr bool consume(std::string_view& text, std::string_view prefix) {
    if (first_chars(text, prefix.size()) != prefix) {
        return false;
    }
    text.remove_prefix(prefix.size());
    return true;
}

/// Removes and returns the text up to the first `separator`, which is dropped.
constexpr std::string_view take_until(std::string_view& text, char separator) {
    const std::string_view field = first_chars(text, text.find(separator));
    text = without_first(text, field.size() + 1);
    return field;
}

constexpr std::string_view base_name(std::string_view path) {
    return without_first(path, path.rfind('/') + 1);
}

/// Judges by the name alone, as in `libz.so` or `libz.so.1`.
constexpr bool is_shared_library(std::string_view path) {
    return path.ends_with(".so") || base_name(path).find(".so.") != std::string_view::npos;
}

/// The folder of `path` with its closing slash; empty for a bare name.
constexpr std::string_view folder_of(std::string_view path) {
    return first_chars(path, path.rfind('/') + 1);
}

}  // namespace heapscope
