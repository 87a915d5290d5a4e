#include "heapscope/cli/output_file.h"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <utility>

#include "heapscope/base/text.h"
#include "heapscope/cli/output.h"

namespace heapscope::cli {
namespace {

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
    throw Error(fmt::format("cannot write {}: {}", path_, std::strerror(errno)));
}

void write_file(const std::string& path, std::string_view bytes,
                const std::vector<std::string>& inputs) {
    OutputFile file(path, inputs);
    file.write(bytes);
    file.commit();
}

}  // namespace heapscope::cli
