#include "heapscope/launch/native.h"

#include <link.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <cstring>
#include <fstream>

#include "config.h"
#include "heapscope/base/text.h"
#include "heapscope/launch/installation.h"
#include "heapscope/protocol/native.h"

namespace heapscope::launch {
namespace {

constexpr int exit_not_executable = 126;
constexpr int exit_not_found = 127;

bool is_executable_file(const std::string& path) {
    struct stat status {};
    return stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode) &&
           access(path.c_str(), X_OK) == 0;
}

std::string find_program(const std::string& name) {
    if (name.find('/') != std::string::npos) {
        if (is_executable_file(name)) {
            return name;
        }
        throw access(name.c_str(), F_OK) == 0
            ? CannotExecute(name + ": not an executable file", exit_not_executable)
            : CannotExecute(name + ": No such file or directory", exit_not_found);
    }
    const char* variable = std::getenv("PATH");
    for (std::string_view rest = variable != nullptr ? variable : "/bin:/usr/bin"; !rest.empty();) {
        const std::string folder(take_until(rest, ':'));
        if (std::string path = (folder.empty() ? "." : folder) + '/' + name;
            is_executable_file(path)) {
            return path;
        }
    }
    throw CannotExecute(name + ": command not found", exit_not_found);
}

/// The interpreter of a script, else the file itself.
std::string binary_of(const std::string& path) {
    std::ifstream file(path);
    std::string interpreter;
    return file.get() == '#' && file.get() == '!' && file >> interpreter ? interpreter : path;
}

template <typename Record>
bool read_at(std::ifstream& file, std::uint64_t offset, Record& record) {
    file.seekg(static_cast<std::streamoff>(offset));
    return file.read(reinterpret_cast<char*>(&record), sizeof record).good();
}

bool is_dynamic(std::ifstream& file, const ElfW(Ehdr) & header) {
    ElfW(Phdr) segment{};
    for (std::size_t index = 0; index < header.e_phnum; ++index) {
        if (read_at(file, header.e_phoff + index * sizeof segment, segment) &&
            segment.p_type == PT_INTERP) {
            return true;
        }
    }
    return false;
}

bool gains_rights(const std::string& path) {
    struct stat status {};
    return (stat(path.c_str(), &status) == 0 && (status.st_mode & (S_ISUID | S_ISGID)) != 0) ||
           (getuid() != 0 && getxattr(path.c_str(), "security.capability", nullptr, 0) > 0);
}

void check_that_it_preloads(const std::string& path) {
    if (gains_rights(path)) {
        throw std::runtime_error(path +
                                 " is setuid, setgid or has capabilities, and the loader preloads "
                                 "nothing into such a program. Profile a plain copy of it");
    }
    std::ifstream file(path, std::ios::binary);
    ElfW(Ehdr) header{};
    if (!read_at(file, 0, header) || std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0) {
        return;
    }
    if (header.e_ident[EI_CLASS] != ELFCLASS64) {
        throw std::runtime_error(path + " is a 32-bit program, which --native cannot profile");
    }
    if (!is_dynamic(file, header) && !base_name(path).starts_with("ld-")) {
        throw std::runtime_error(path +
                                 " is statically linked, so --native cannot load its library into "
                                 "it. Link it dynamically, or leave out --native");
    }
}

std::string find_library() {
#ifndef HAVE_NATIVE
    throw std::runtime_error(
        "this heapscope was built without --native; configure said: " HS_NATIVE_STATE);
#endif
    std::string path = tool_folder() + '/' + std::string(protocol::library_name);
    if (access(path.c_str(), R_OK) != 0) {
        throw std::runtime_error(path + " is missing: run make, or make install");
    }
    if (path.find_first_of(": ") != std::string::npos) {
        throw std::runtime_error("LD_PRELOAD cannot hold the space or colon in " + path +
                                 ". Install heapscope elsewhere, or leave out --native");
    }
    return path;
}

}  // namespace

void prepare_native_run(const std::vector<std::string>& options, const std::string& program) {
    const std::vector<std::string_view> words(options.begin(), options.end());
    protocol::Settings settings;
    if (TextBuffer cause; !parse_settings(words, settings, cause)) {
        throw std::runtime_error(cause.c_str());
    }
    std::string preloads = find_library();
    check_that_it_preloads(binary_of(find_program(program)));

    TextBuffer list;
    for (const std::string_view word : words) {
        protocol::append_word(list, word);
    }
    // First, so that it wraps an allocator that the user preloads.
    if (const char* others = std::getenv(protocol::preload_variable)) {
        preloads += std::string(":") + others;
    }
    setenv(protocol::options_variable, list.c_str(), 1);
    setenv(protocol::preload_variable, preloads.c_str(), 1);
}

}  // namespace heapscope::launch
