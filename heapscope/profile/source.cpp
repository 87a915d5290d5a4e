#include "heapscope/profile/source.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <utility>

#include "heapscope/profile/error.h"

namespace heapscope::profile {
namespace {

class FileSource : public Source {
public:
    explicit FileSource(const std::string& path)
        : path_(path),
          fd_(path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
        if (fd_ < 0) {
            fail();
        }
    }
    ~FileSource() override { close(fd_); }

    // Fills the buffer, so that even a slow pipe's first piece shows what kind of file it is.
    format::Bytes next() override {
        std::size_t size = 0;
        while (size < buffer_.size()) {
            const ssize_t count = read(fd_, buffer_.data() + size, buffer_.size() - size);
            if (count == 0) {
                break;
            }
            if (count > 0) {
                size += count;
            } else if (errno != EINTR) {
                fail();
            }
        }
        return {buffer_.data(), size};
    }

private:
    [[noreturn]] void fail() const {
        throw Error(fmt::format("cannot read {}: {}", path_, std::strerror(errno)));
    }

    std::string path_;
    int fd_;
    std::array<std::uint8_t, 64 << 10> buffer_;
};

class MemorySource : public Source {
public:
    explicit MemorySource(std::string_view bytes) : rest_(as_bytes(bytes)) {}

    format::Bytes next() override {
        const format::Bytes piece = rest_.first(std::min<std::size_t>(rest_.size(), 64 << 10));
        rest_ = rest_.subspan(piece.size());
        return piece;
    }

private:
    format::Bytes rest_;
};

}  // namespace

std::unique_ptr<Source> open_file(const std::string& path) {
    return std::make_unique<FileSource>(path);
}

std::unique_ptr<Source> open_bytes(std::string_view bytes) {
    return std::make_unique<MemorySource>(bytes);
}

}  // namespace heapscope::profile
