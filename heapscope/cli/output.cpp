#include "heapscope/cli/output.h"

#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <cstdlib>
#include <cstring>

#include "heapscope/base/glob.h"

namespace heapscope::cli {
namespace {

std::string_view environment(const char* name) {
    const char* value = std::getenv(name);
    return value == nullptr ? "" : value;
}

report::Charset charset_of(int fd) {
    for (const char* name : {"LC_ALL", "LC_CTYPE", "LANG"}) {
        if (const std::string_view locale = environment(name); !locale.empty()) {
            const bool is_utf8 =
                glob_matches("*.UTF*8*", locale) || glob_matches("*.utf*8*", locale);
            return is_utf8 && isatty(fd) != 0 ? report::Charset::utf8 : report::Charset::ascii;
        }
    }
    return report::Charset::ascii;
}

[[noreturn]] void fail_to_print() {
    throw Error(fmt::format("cannot write standard output: {}", std::strerror(errno)));
}

}  // namespace

void print(std::string_view text) {
    if (!text.empty() && std::fwrite(text.data(), 1, text.size(), stdout) != text.size()) {
        fail_to_print();
    }
}

void flush_output() {
    if (std::fflush(stdout) != 0) {
        fail_to_print();
    }
}

void warn(std::string_view message) {
    const std::string line =
        fmt::format("heapscope: {}\n", report::printable(message, charset_of(STDERR_FILENO)));
    std::fputs(line.c_str(), stderr);
}

report::Style output_style() {
    return {.colour = isatty(STDOUT_FILENO) != 0 && environment("NO_COLOR").empty() &&
                      environment("TERM") != "dumb",
            .charset = charset_of(STDOUT_FILENO)};
}

void declare_depth(Options& options, report::Style& style) {
    options.number("--depth", style.callers, 0, 10'000, "Callers to show of each stack [5]");
}

void declare_width(Options& options, report::Style& style) {
    options.number("--width", style.width, 40, 1000, "Columns of text [80]");
}

void declare_line_style(Options& options, report::Style& style) {
    style.callers = 0;
    options.number("--depth", style.callers, 0, 10'000, "Callers to show for each line [0]");
    options.flag("--full-names", style.full_names, "Do not shorten names and paths");
    declare_width(options, style);
}

void RowLimit::declare(Options& options, std::string_view help) {
    options.number("-n,--rows", given_, 0, UINT32_MAX,
                   fmt::format("{}; 0 for all [{}; in JSON, all]", help, in_text_));
}

std::size_t RowLimit::most(bool is_json) const {
    const std::size_t rows = given_ == unset && !is_json ? in_text_ : given_;
    return rows == 0 ? SIZE_MAX : rows;
}

}  // namespace heapscope::cli
