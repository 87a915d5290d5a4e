#include "heapscope/cli/output.h"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "heapscope/base/glob.h"
#include "heapscope/base/text.h"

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

[[noreturn]] void fail_to_write(std::string_view where) {
    throw Error(fmt::format("cannot write {}: {}", where, std::strerror(errno)));
}

bool is_same_file(const struct stat& output, const std::string& input) {
    struct stat status {};
    const int result = input == "-" ? fstat(STDIN_FILENO, &status) : stat(input.c_str(), &status);
    return result == 0 && status.st_dev == output.st_dev && status.st_ino == output.st_ino;
}

std::string with_links_followed(const std::string& path) {
    const std::unique_ptr<char, void (*)(void*)> real(realpath(path.c_str(), nullptr), std::free);
    return real ? real.get() : path;
}

mode_t default_file_mode() {
    const mode_t mask = umask(0);
    umask(mask);
    return 0666 & ~mask;
}

}  // namespace

void print(std::string_view text) {
    if (!text.empty() && std::fwrite(text.data(), 1, text.size(), stdout) != text.size()) {
        fail_to_write("standard output");
    }
}

void flush_output() {
    if (std::fflush(stdout) != 0) {
        fail_to_write("standard output");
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

OutputFile::OutputFile(std::string path, const std::vector<std::string>& inputs,
                       profile::Content content)
    : path_(std::move(path)), target_(with_links_followed(path_)) {
    struct stat status {};
    const bool exists =
        (path_ == "-" ? fstat(STDOUT_FILENO, &status) : stat(path_.c_str(), &status)) == 0;
    for (const std::string& input : inputs) {
        if (exists && S_ISREG(status.st_mode) && is_same_file(status, input)) {
            throw Error(fmt::format("{} is an input; choose another output file", path_));
        }
    }
    if (exists && S_ISREG(status.st_mode) && path_ != "-") {
        const profile::Content old = profile::content_of(path_);
        if (old != profile::Content::other && old != content) {
            throw Error(fmt::format("{} is a {}; choose another output file, or remove it", path_,
                                    old == profile::Content::profile ? "profile" : "Massif file"));
        }
    }
    if (path_ == "-" || path_ == "/dev/stdout") {
        flush_output();
        file_ = fdopen(dup(STDOUT_FILENO), "w");
    } else if (exists && !S_ISREG(status.st_mode)) {
        file_ = std::fopen(path_.c_str(), "w");
    } else {
        std::string pattern = fmt::format("{}.heapscope-XXXXXX", folder_of(target_));
        const int fd = exists && access(target_.c_str(), W_OK) != 0 ? -1 : mkstemp(pattern.data());
        if (fd < 0) {
            fail();
        }
        temporary_path_ = pattern;
        fchmod(fd, exists ? status.st_mode & 0777 : default_file_mode());
        file_ = fdopen(fd, "w");
    }
    if (file_ == nullptr) {
        fail();
    }
}

OutputFile::~OutputFile() {
    if (file_ != nullptr) {
        std::fclose(file_);
    }
    if (!temporary_path_.empty()) {
        unlink(temporary_path_.c_str());
    }
}

void OutputFile::write(std::string_view bytes) {
    if (!bytes.empty() && std::fwrite(bytes.data(), 1, bytes.size(), file_) != bytes.size()) {
        fail();
    }
}

void OutputFile::commit() {
    if (std::fclose(std::exchange(file_, nullptr)) != 0 ||
        (!temporary_path_.empty() && std::rename(temporary_path_.c_str(), target_.c_str()) != 0)) {
        fail();
    }
    temporary_path_.clear();
}

void OutputFile::fail() const {
    fail_to_write(path_);
}

void write_file(const std::string& path, std::string_view bytes,
                const std::vector<std::string>& inputs) {
    OutputFile file(path, inputs);
    file.write(bytes);
    file.commit();
}

}  // namespace heapscope::cli
