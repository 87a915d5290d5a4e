// The small pieces that all text output is made of.
//
// Text from a profile may hold any bytes. Throughout this folder, text is called *printable* once
// it has passed through `printable` or `Style::safe`, and only such text may be written out.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace heapscope::report {

enum class Charset : std::uint8_t { ascii, utf8 };

/// `text` on one line and harmless to a terminal: controls, invalid UTF-8 and characters outside
/// the charset become `\n`, `\x1b` or `\u00e9`.
std::string printable(std::string_view text, Charset charset = Charset::ascii);

/// Makes text printable for HTML pages and exports, which are always in UTF-8.
inline std::string plain(std::string_view text) {
    return printable(text, Charset::utf8);
}

enum class Tone : std::uint8_t { heading, faint, good, bad, warning, curve };

/// What the output device can show. The default suits a log file.
struct Style {
    std::size_t width = 80;
    bool colour = false;
    Charset charset = Charset::ascii;
    bool full_names = false;  ///< functions and paths are neither shortened nor clipped
    std::size_t callers = 5;  ///< how many are shown of each stack

    /// All text that comes from a profile goes through this.
    std::string safe(std::string_view text) const { return printable(text, charset); }
    std::string paint(Tone tone, std::string_view text) const;
    /// Printable text as a heading, wrapped, with its newline.
    std::string heading(std::string_view text) const;
    /// Any text as a printable paragraph, wrapped, with its newline.
    std::string paragraph(std::string_view text) const;
};

/// The columns that printable text takes.
std::size_t columns_of(std::string_view text);
/// Printable text cut to `width` columns, with `...` for its end or for its middle.
std::string clip_end(std::string_view text, std::size_t width);
std::string clip_middle(std::string_view text, std::size_t width);
/// Printable text as lines of at most `width` columns, each with its newline. The first starts
/// with `label`, and the others with as many spaces.
std::string wrap(std::string_view label, std::string_view text, std::size_t width);

/// `a, b or c`, with `or` as the conjunction.
std::string format_list(const std::vector<std::string>& items, std::string_view conjunction);
/// `1,234,567`
std::string format_count(std::int64_t count);
/// `1 block`, `2,000 blocks`; `plural` is needed only where an `s` will not do.
std::string format_count(std::int64_t count, std::string_view noun, std::string_view plural = {});
/// The same for the size of a container.
inline std::string count_of(std::size_t count, std::string_view noun,
                            std::string_view plural = {}) {
    return format_count(static_cast<std::int64_t>(count), noun, plural);
}
/// `216 B`, `1.50 KiB`, `12.3 MiB`, `-120 GiB`
std::string format_size(std::int64_t bytes);
/// The same with a `+` in front of a rise.
std::string format_size_change(std::int64_t bytes);
/// `12.3%`, or `-` if `whole` is 0.
std::string format_percent(std::int64_t part, std::int64_t whole);
/// `850 ms`, `1.50 s`, `12.0 min`, `3.25 h`
std::string format_duration(std::int64_t microseconds);
/// A time in the profile's unit: `1.23 G` for instructions, else a duration or a size.
std::string format_time(std::int64_t time, std::string_view time_unit);
/// `instructions`, `time` or `bytes allocated and freed`
std::string time_axis_name(std::string_view time_unit);

}  // namespace heapscope::report
