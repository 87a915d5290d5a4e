#include "heapscope/analysis/code/pattern_file.h"

#include <fmt/format.h>

#include <algorithm>

#include "heapscope/base/text.h"
#include "heapscope/profile/error.h"
#include "heapscope/profile/source.h"

namespace heapscope::analysis {
namespace {

constexpr std::size_t most_bytes = 1 << 20;

std::string read_text(const std::string& path) {
    const std::unique_ptr<profile::Source> source = profile::open_file(path);
    std::string text;
    for (format::Bytes piece = source->next(); !piece.empty(); piece = source->next()) {
        text += profile::as_text(piece);
        if (text.find('\0') != std::string::npos) {
            throw Error(path + " is binary or UTF-16; it must be UTF-8 text, a pattern to a line");
        }
        if (text.size() > most_bytes) {
            throw Error(fmt::format("{} is longer than the limit of {} bytes", path, most_bytes));
        }
    }
    return text;
}

}  // namespace

std::vector<std::string> read_pattern_file(const std::string& path) {
    std::string text = read_text(path);
    std::ranges::replace(text, '\r', '\n');
    std::ranges::replace(text, '\t', ' ');
    std::vector<std::string> patterns;
    for (std::string_view rest = text; !rest.empty();) {
        std::string_view line = take_until(rest, '\n');
        consume(line, "\xef\xbb\xbf");  // The byte order mark that some editors write.
        line = first_chars(line, line.starts_with('#') ? 0 : line.find(" #"));
        line = without_first(line, line.find_first_not_of(' '));
        if (!line.empty()) {
            patterns.emplace_back(first_chars(line, line.find_last_not_of(' ') + 1));
        }
    }
    return patterns;
}

}  // namespace heapscope::analysis
