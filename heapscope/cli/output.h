// Where commands write: standard output, standard error and files.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "heapscope/cli/command.h"
#include "heapscope/profile/read.h"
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

/// Writes a file atomically: an existing file stays as it is until `commit`. `-` is standard
/// output, and devices and pipes are written directly. Failures throw `Error`.
class OutputFile {
public:
    /// Refuses a path that names one of `inputs`, by whatever link, or any profile. Only an output
    /// that is a Massif file may replace one.
    OutputFile(std::string path, const std::vector<std::string>& inputs,
               profile::Content content = profile::Content::other);
    OutputFile(const OutputFile&) = delete;
    OutputFile& operator=(const OutputFile&) = delete;
    ~OutputFile();

    void write(std::string_view bytes);
    /// The empty file that `commit` renames, for a library that writes by name. Empty if the
    /// output is written directly.
    const std::string& temporary_path() const { return temporary_path_; }
    void commit();

private:
    [[noreturn]] void fail() const;

    std::string path_;
    std::string target_;  ///< `path_` with its links followed
    std::string temporary_path_;
    std::FILE* file_ = nullptr;
};

/// The same in one step.
void write_file(const std::string& path, std::string_view bytes,
                const std::vector<std::string>& inputs);

}  // namespace heapscope::cli
