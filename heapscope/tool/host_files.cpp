// The recorder's files, by system calls.
#include "heapscope/recorder/host.h"
#include "heapscope/tool/core.h"

namespace heapscope::host {
namespace {

using tool::system_call;

int flags_of(OpenMode mode) {
    switch (mode) {
        case OpenMode::status_only:
            return tool::path_only_flag;
        case OpenMode::read:
            return VKI_O_RDONLY;
        case OpenMode::append:
            return VKI_O_WRONLY | VKI_O_APPEND;
        case OpenMode::create_new:
            return VKI_O_RDWR | VKI_O_CREAT | VKI_O_EXCL;
        case OpenMode::create_or_open:
            break;
    }
    return VKI_O_RDWR | VKI_O_CREAT;
}

/// A write that starts at the limit would raise SIGXFSZ in the program.
bool is_past_size_limit(std::uint64_t offset) {
    constexpr Int file_size_limit = 1;
    vki_rlimit limit{};
    return VG_(getrlimit)(file_size_limit, &limit) == 0 && offset >= limit.rlim_cur;
}

bool has_no_reader(int file) {
    constexpr short poll_error = 8;
    vki_pollfd request{.fd = file};
    VG_(poll)(&request, 1, 0);
    return (request.revents & poll_error) != 0;
}

FileStatus status_of(const vg_stat& status) {
    return {VKI_S_ISREG(status.mode), status.mtime * 1'000'000'000 + status.mtime_nsec};
}

}  // namespace

int open_file(const char* path, OpenMode mode) {
    const SysRes opened = VG_(open)(path, flags_of(mode), 0666);
    if (sr_isError(opened) != 0) {
        return -static_cast<int>(sr_Err(opened));
    }
    // The core's own safe_fd asserts when its few reserved descriptors are used up.
    const auto file = static_cast<Int>(sr_Res(opened));
    const auto moved =
        static_cast<int>(system_call(__NR_fcntl, file, VKI_F_DUPFD_CLOEXEC, VG_(fd_hard_limit)));
    VG_(close)(file);
    return moved;
}

void close_file(int file) {
    VG_(close)(file);
}

std::int64_t read_file(int file, std::span<std::uint8_t> into, std::uint64_t offset) {
    return system_call(tool::read_at_call, file, into.data(), into.size(), offset);
}

std::int64_t write_file(int file, std::span<const std::uint8_t> bytes,
                        std::optional<std::uint64_t> offset) {
    if (!offset) {
        return has_no_reader(file) ? -VKI_EPIPE
                                   : system_call(__NR_write, file, bytes.data(), bytes.size());
    }
    return is_past_size_limit(*offset)
               ? -VKI_EFBIG
               : system_call(tool::write_at_call, file, bytes.data(), bytes.size(), *offset);
}

int truncate_file(int file, std::uint64_t size) {
    return static_cast<int>(system_call(__NR_ftruncate, file, size));
}

bool try_lock_file(int file) {
    constexpr int exclusive_without_waiting = 2 | 4;
    return system_call(__NR_flock, file, exclusive_without_waiting) != -VKI_EAGAIN;
}

bool can_create_in(const char* folder) {
    constexpr int write_and_search = 3;
    return system_call(__NR_faccessat, VKI_AT_FDCWD, folder, write_and_search) == 0;
}

void remove_file(const char* path) {
    VG_(unlink)(path);
}

std::optional<FileStatus> file_status(const char* path) {
    vg_stat status{};
    return sr_isError(VG_(stat)(path, &status)) == 0 ? std::optional(status_of(status))
                                                     : std::nullopt;
}

std::optional<FileStatus> file_status(int file) {
    vg_stat status{};
    return VG_(fstat)(file, &status) == 0 ? std::optional(status_of(status)) : std::nullopt;
}

}  // namespace heapscope::host
