#pragma once

#include <cstdio>
#include <string>
#include <string_view>
#include <vector>

#include "heapscope/profile/read.h"

namespace heapscope::cli {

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
