// The part of `recorder/host.h` that reading `/proc` needs, for code that may call the C library:
// the reader of symbols and `heapscope attach`. Files are opened only for reading.
#include <fcntl.h>
#include <unistd.h>

#include <cerrno>

#include "heapscope/recorder/host.h"

namespace heapscope::host {

int open_file(const char* path, OpenMode /*mode*/) {
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    return file >= 0 ? file : -errno;
}

void close_file(int file) {
    close(file);
}

std::int64_t read_file(int file, std::span<std::uint8_t> into, std::uint64_t offset) {
    const ssize_t length = pread(file, into.data(), into.size(), static_cast<off_t>(offset));
    return length >= 0 ? length : -errno;
}

}  // namespace heapscope::host
