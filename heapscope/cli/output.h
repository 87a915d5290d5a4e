// Standard output and standard error, and the options that shape the text on them.
#pragma once

#include <string>
#include <string_view>

#include "heapscope/cli/command.h"
#include "heapscope/report/text.h"

namespace heapscope::cli {

/// Writes to standard output. Throws `Error` if that fails.
void print(std::string_view text);
void flush_output();

/// Writes `heapscope: MESSAGE` to standard error, escaped, on one line.
void warn(std::string_view message);

/// Colour and UTF-8 only if standard output is a terminal that wants them; 80 columns.
report::Style output_style();

/// Adds `--width`.
void declare_width(Options& options, report::Style& style);

/// Adds `--depth`.
void declare_depth(Options& options, report::Style& style);

/// Adds `--depth`, `--full-names` and `--width` for a table of lines, which shows no callers unless
/// it is asked to.
void declare_line_style(Options& options, report::Style& style);

/// The option `-n`. By default it limits the text, but not the JSON.
class RowLimit {
public:
    explicit RowLimit(std::size_t in_text) : in_text_(in_text) {}

    void declare(Options& options, std::string_view help);
    /// `SIZE_MAX` for all.
    std::size_t most(bool is_json) const;

private:
    static constexpr std::size_t unset = SIZE_MAX;

    std::size_t in_text_;
    std::size_t given_ = unset;
};

}  // namespace heapscope::cli
