#include "heapscope/report/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <span>

#include "heapscope/base/text.h"
#include "heapscope/base/utf8.h"

namespace heapscope::report {
namespace {

std::string escape(Character character) {
    const auto code = static_cast<std::uint32_t>(character.code);
    if (code == '\n' || code == '\t' || code == '\r') {
        return code == '\n' ? "\\n" : code == '\t' ? "\\t" : "\\r";
    }
    if (character.bytes == 1) {
        return fmt::format("\\x{:02x}", code);
    }
    return code > 0xffff ? fmt::format("\\U{:08x}", code) : fmt::format("\\u{:04x}", code);
}

/// East Asian scripts and emoji take two columns.
std::size_t columns_of(char32_t code) {
    const bool wide = (code >= 0x2e80 && code <= 0xd7a3) || (code >= 0xf900 && code <= 0xfaff) ||
                      (code >= 0xff00 && code <= 0xff60) || code >= 0x1f300;
    return wide ? 2 : 1;
}

std::string_view first_columns(std::string_view text, std::size_t width) {
    std::size_t length = 0;
    while (length < text.size()) {
        const Character next = first_character(text.substr(length));
        if (columns_of(next.code) > width) {
            break;
        }
        width -= columns_of(next.code);
        length += next.bytes;
    }
    return text.substr(0, length);
}

std::string three_digits(double value, std::string_view unit) {
    const double size = std::abs(value);
    return fmt::format("{:.{}f} {}", value, size < 9.995 ? 2 : size < 99.95 ? 1 : 0, unit);
}

/// `value`, which is at least `base`, in the first unit that keeps it below `base`.
std::string scaled(double value, double base, std::span<const std::string_view> units) {
    std::size_t unit = 0;
    for (value /= base; std::abs(value) >= base - 0.5 && unit + 1 < units.size(); ++unit) {
        value /= base;
    }
    return three_digits(value, units[unit]);
}

}  // namespace

std::string printable(std::string_view text, Charset charset) {
    std::string out;
    while (!text.empty()) {
        const Character next = first_character(text);
        if (next.valid && !is_unsafe(next.code) && (next.bytes == 1 || charset == Charset::utf8)) {
            out.append(text, 0, next.bytes);
        } else {
            out += escape(next);
        }
        text.remove_prefix(next.bytes);
    }
    return out;
}

std::string Style::paint(Tone tone, std::string_view text) const {
    constexpr std::array<std::string_view, 6> codes{"1", "2", "32", "1;31", "33", "36"};
    return colour ? fmt::format("\x1b[{}m{}\x1b[0m", codes[static_cast<std::size_t>(tone)], text)
                  : std::string(text);
}

std::string Style::heading(std::string_view text) const {
    std::string lines = wrap("", text, width);
    lines.pop_back();
    return paint(Tone::heading, lines) + "\n";
}

std::string Style::paragraph(std::string_view text) const {
    return wrap("", safe(text), width);
}

std::size_t columns_of(std::string_view text) {
    std::size_t columns = 0;
    while (!text.empty()) {
        const Character next = first_character(text);
        columns += columns_of(next.code);
        text.remove_prefix(next.bytes);
    }
    return columns;
}

std::string clip_end(std::string_view text, std::size_t width) {
    if (columns_of(text) <= width) {
        return std::string(text);
    }
    const std::size_t dots = std::min<std::size_t>(width, 3);
    return std::string(first_columns(text, width - dots)).append(dots, '.');
}

std::string clip_middle(std::string_view text, std::size_t width) {
    const std::size_t columns = columns_of(text);
    if (columns <= width || width < 10) {
        return clip_end(text, width);
    }
    const std::size_t head = (width - 3) / 3;
    std::string_view tail = text.substr(first_columns(text, columns - (width - 3 - head)).size());
    if (columns_of(tail) > width - 3 - head) {
        tail.remove_prefix(first_character(tail).bytes);
    }
    return fmt::format("{}...{}", first_columns(text, head), tail);
}

std::string wrap(std::string_view label, std::string_view text, std::size_t width) {
    const std::size_t indent = columns_of(label);
    const std::size_t room = std::max(width, indent + 10) - indent;
    std::string out;
    do {
        std::string_view line = first_columns(text, room);
        if (line.size() < text.size() && text[line.size()] != ' ' && line.rfind(' ') != 0) {
            line = first_chars(line, line.rfind(' '));
        }
        out += fmt::format("{}{}\n", out.empty() ? std::string(label) : std::string(indent, ' '),
                           line);
        text.remove_prefix(line.size());
        consume(text, " ");
    } while (!text.empty());
    return out;
}

std::string format_list(const std::vector<std::string>& items, std::string_view conjunction) {
    std::string list;
    for (std::size_t i = 0; i < items.size(); ++i) {
        list += i == 0 ? "" : i + 1 < items.size() ? ", " : fmt::format(" {} ", conjunction);
        list += items[i];
    }
    return list;
}

std::string format_count(std::int64_t count) {
    std::string digits = std::to_string(count);
    for (std::size_t end = digits.size(); end > (count < 0 ? 4U : 3U); end -= 3) {
        digits.insert(end - 3, 1, ',');
    }
    return digits;
}

std::string format_count(std::int64_t count, std::string_view noun, std::string_view plural) {
    const bool is_one = count == 1 || count == -1;
    return fmt::format("{} {}{}", format_count(count), is_one || plural.empty() ? noun : plural,
                       is_one || !plural.empty() ? "" : "s");
}

std::string format_size(std::int64_t bytes) {
    static constexpr std::array<std::string_view, 6> units{"KiB", "MiB", "GiB",
                                                           "TiB", "PiB", "EiB"};
    return bytes > -1024 && bytes < 1024 ? fmt::format("{} B", bytes)
                                         : scaled(static_cast<double>(bytes), 1024, units);
}

std::string format_size_change(std::int64_t bytes) {
    return (bytes > 0 ? "+" : "") + format_size(bytes);
}

std::string format_percent(std::int64_t part, std::int64_t whole) {
    if (whole == 0) {
        return "-";
    }
    return fmt::format("{:.1f}%", 100 * static_cast<double>(part) / static_cast<double>(whole));
}

std::string format_duration(std::int64_t microseconds) {
    const double seconds = static_cast<double>(microseconds) / 1e6;
    if (seconds < 1) {
        return fmt::format("{} ms", microseconds / 1000);
    }
    if (seconds < 120) {
        return three_digits(seconds, "s");
    }
    return seconds < 7200 ? three_digits(seconds / 60, "min") : three_digits(seconds / 3600, "h");
}

std::string format_time(std::int64_t time, std::string_view time_unit) {
    static constexpr std::array<std::string_view, 6> units{"k", "M", "G", "T", "P", "E"};
    if (time_unit == "B") {
        return format_size(time);
    }
    if (time_unit == "ms") {
        return format_duration(std::clamp<std::int64_t>(time, 0, INT64_MAX / 1000) * 1000);
    }
    return time < 1000 ? std::to_string(time) : scaled(static_cast<double>(time), 1000, units);
}

std::string time_axis_name(std::string_view time_unit) {
    return time_unit == "i"   ? "instructions"
           : time_unit == "B" ? "bytes allocated and freed"
                              : "time";
}

}  // namespace heapscope::report
