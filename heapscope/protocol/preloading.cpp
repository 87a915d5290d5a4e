#include "heapscope/protocol/preloading.h"

#include <fcntl.h>
#include <link.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstring>

#include "heapscope/base/text.h"
#include "heapscope/protocol/native.h"

namespace heapscope::protocol {
namespace {

constexpr Obstacle privileged{
    "is setuid, setgid or has capabilities, and the loader preloads nothing into such a program",
    "Profile a plain copy of it"};
constexpr Obstacle narrow{"is a 32-bit program, which --native cannot profile",
                          "Build it for 64 bits"};
constexpr Obstacle statically_linked{
    "is statically linked, so --native cannot load its library into it",
    "Link it dynamically, or leave out --native"};

class File {
public:
    explicit File(const char* path)
        : descriptor_(syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC)) {}
    ~File() {
        if (descriptor_ >= 0) {
            syscall(SYS_close, descriptor_);
        }
    }
    File(const File&) = delete;
    File& operator=(const File&) = delete;

    /// What lies past the end of the file is zeros.
    template <typename Record>
    Record read(std::uint64_t offset) const {
        Record record{};
        syscall(SYS_pread64, descriptor_, &record, sizeof record, offset);
        return record;
    }

private:
    long descriptor_;
};

bool get_status(const char* path, struct stat& status) {
    return syscall(SYS_newfstatat, AT_FDCWD, path, &status, 0) == 0;
}

bool gains_rights(const char* path) {
    struct stat status {};
    get_status(path, status);
    const uid_t user = (status.st_mode & S_ISUID) != 0 ? status.st_uid : geteuid();
    const gid_t group = (status.st_mode & S_ISGID) != 0 ? status.st_gid : getegid();
    return user != getuid() || group != getgid() ||
           (user != 0 && syscall(SYS_getxattr, path, "security.capability", nullptr, 0) > 0);
}

bool has_loader(const File& file, const ElfW(Ehdr) & header) {
    for (std::size_t index = 0; index < header.e_phnum; ++index) {
        using Segment = ElfW(Phdr);
        if (file.read<Segment>(header.e_phoff + index * sizeof(Segment)).p_type == PT_INTERP) {
            return true;
        }
    }
    return false;
}

const Obstacle* obstacle_in(const File& file, const char* path) {
    if (gains_rights(path)) {
        return &privileged;
    }
    const auto header = file.read<ElfW(Ehdr)>(0);
    if (std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0) {
        return nullptr;
    }
    if (header.e_ident[EI_CLASS] != ELFCLASS64) {
        return &narrow;
    }
    // The loader itself can be run, and then preloads as usual.
    const bool is_loader =
        base_name(path).starts_with("ld-") || base_name(path).starts_with("ld.so");
    return is_loader || has_loader(file, header) ? nullptr : &statically_linked;
}

}  // namespace

bool join_path(PathBuffer& path, std::string_view folder, std::string_view name) {
    if (folder.size() + name.size() + 1 >= path.size()) {
        return false;
    }
    char* end = std::ranges::copy(folder, path.data()).out;
    if (!folder.empty() && !name.empty()) {
        *end++ = '/';
    }
    *std::ranges::copy(name, end).out = '\0';
    return true;
}

bool is_executable_file(const char* path) {
    struct stat status {};
    return get_status(path, status) && S_ISREG(status.st_mode) &&
           syscall(SYS_faccessat, AT_FDCWD, path, X_OK) == 0;
}

bool find_program(std::string_view name, PathBuffer& path) {
    if (name.find('/') != std::string_view::npos) {
        return join_path(path, "", name) && is_executable_file(path.data());
    }
    const char* variable = value_in(environ, "PATH");
    std::string_view folders = variable != nullptr ? variable : "/bin:/usr/bin";
    while (!folders.empty()) {
        if (join_path(path, take_until(folders, ':'), name) && is_executable_file(path.data())) {
            return true;
        }
    }
    return false;
}

const Obstacle* obstacle_to_preloading(PathBuffer& path) {
    const File file(path.data());
    // The kernel reads no more of a script's first line.
    const auto start = file.read<std::array<char, 256>>(0);
    std::string_view line(start.data(), strnlen(start.data(), start.size()));
    if (!consume(line, "#!")) {
        return obstacle_in(file, path.data());
    }
    line.remove_prefix(std::min(line.find_first_not_of(" \t"), line.size()));
    join_path(path, "", first_chars(line, line.find_first_of(" \t\n")));
    return is_executable_file(path.data()) ? obstacle_in(File(path.data()), path.data()) : nullptr;
}

}  // namespace heapscope::protocol
