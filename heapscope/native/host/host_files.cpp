// The file functions of `recorder/host.h`.
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "heapscope/native/attaching/command_link.h"
#include "heapscope/native/process/descriptors.h"
#include "heapscope/native/system.h"
#include "heapscope/recorder/host.h"

namespace heapscope::host {
namespace {

using native::descriptor_of;
using native::system_call;

int flags_of(OpenMode mode) {
    if (mode == OpenMode::status_only) {
        return O_PATH;
    }
    if (mode == OpenMode::read) {
        return O_RDONLY;
    }
    if (mode == OpenMode::append) {
        return O_WRONLY | O_APPEND;
    }
    return O_RDWR | O_CREAT | (mode == OpenMode::create_new ? O_EXCL : 0);
}

/// A write that starts at the limit would raise SIGXFSZ in the program.
bool is_past_size_limit(std::uint64_t offset) {
    rlimit limit{};
    return system_call(SYS_prlimit64, 0, RLIMIT_FSIZE, 0, &limit) == 0 && offset >= limit.rlim_cur;
}

std::optional<FileStatus> status_at(int folder, const char* path, int flags) {
    struct stat status {};
    if (system_call(SYS_newfstatat, folder, path, &status, flags) != 0) {
        return std::nullopt;
    }
    return FileStatus{S_ISREG(status.st_mode),
                      static_cast<std::uint64_t>(status.st_mtim.tv_sec) * 1'000'000'000 +
                          static_cast<std::uint64_t>(status.st_mtim.tv_nsec)};
}

}  // namespace

int open_file(const char* path, OpenMode mode) {
    const int flags = flags_of(mode) | O_CLOEXEC | O_NOCTTY;
    const native::CommandLink* link = native::CommandLink::current();
    long result = link != nullptr && (flags & O_CREAT) != 0
                      ? link->create_file(path, mode == OpenMode::create_new)
                      : -EACCES;
    // The command refuses a path that it cannot predict, such as one with a variable in its folder.
    if (result == -EACCES) {
        result = native::open_descriptor(path, flags);
    }
    return native::keep_descriptor(result, path, flags);
}

void close_file(int file) {
    native::close_descriptor(file);
}

std::int64_t read_file(int file, std::span<std::uint8_t> into, std::uint64_t offset) {
    return system_call(SYS_pread64, descriptor_of(file), into.data(), into.size(), offset);
}

std::int64_t write_file(int file, std::span<const std::uint8_t> bytes,
                        std::optional<std::uint64_t> offset) {
    if (!offset) {
        return native::write_quietly(descriptor_of(file), bytes.data(), bytes.size());
    }
    return is_past_size_limit(*offset) ? -EFBIG
                                       : system_call(SYS_pwrite64, descriptor_of(file),
                                                     bytes.data(), bytes.size(), *offset);
}

int truncate_file(int file, std::uint64_t size) {
    return static_cast<int>(system_call(SYS_ftruncate, descriptor_of(file), size));
}

bool try_lock_file(int file) {
    return native::lock_descriptor(file) != -EAGAIN;
}

bool can_create_in(const char* folder) {
    return system_call(SYS_faccessat, AT_FDCWD, folder, W_OK | X_OK) == 0;
}

void remove_file(const char* path) {
    system_call(SYS_unlinkat, AT_FDCWD, path, 0);
}

std::optional<FileStatus> file_status(const char* path) {
    return status_at(AT_FDCWD, path, 0);
}

std::optional<FileStatus> file_status(int file) {
    return status_at(descriptor_of(file), "", AT_EMPTY_PATH);
}

}  // namespace heapscope::host
