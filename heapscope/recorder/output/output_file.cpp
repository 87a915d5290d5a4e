#include "heapscope/recorder/output/output_file.h"

#include <array>
#include <cerrno>

#include "heapscope/format/records.h"
#include "heapscope/recorder/host.h"

namespace heapscope::recorder {
namespace {

/// Repeats a read or write until all of `bytes` are done.
template <typename Byte, typename Transfer>
int transfer_all(std::span<Byte> bytes, std::uint64_t offset, Transfer transfer) {
    while (!bytes.empty()) {
        const std::int64_t done = transfer(bytes, offset);
        if (done > 0) {
            bytes = bytes.subspan(static_cast<std::size_t>(done));
            offset += static_cast<std::uint64_t>(done);
        } else if (done != -EINTR) {
            return done == 0 ? EIO : static_cast<int>(-done);
        }
    }
    return 0;
}

}  // namespace

int OutputFile::open(std::string_view path, Existing existing) {
    using enum host::OpenMode;
    path_ = TextBuffer::of(path);
    const std::optional<host::FileStatus> status = host::file_status(path_.c_str());
    // /dev/stdout may lead to a regular file, which is the program's and not ours to truncate.
    regular_ = !status ||
               (status->regular && !path.starts_with("/dev/std") && !path.starts_with("/dev/fd/"));
    const host::OpenMode regular_mode = existing == Existing::keep ? create_new : create_or_open;
    const int result =
        host::open_file(path_.c_str(), regular_ ? regular_mode : host::OpenMode::append);
    if (result < 0) {
        return -result;
    }
    descriptor_ = result;
    created_ = !status;
    size_ = 0;
    if (regular_ && (!host::try_lock_file(descriptor_) ||
                     (existing == Existing::keep_profile && holds_profile()))) {
        close();
        return EEXIST;
    }
    return 0;
}

bool OutputFile::holds_profile() const {
    std::array<std::uint8_t, format::magic.size()> start{};
    return read_at(0, start) == 0 && std::string_view(reinterpret_cast<const char*>(start.data()),
                                                      start.size()) == format::magic;
}

void OutputFile::close() {
    if (is_open()) {
        host::close_file(descriptor_);
        descriptor_ = -1;
    }
}

void OutputFile::abandon() {
    if (is_open() && created_) {
        host::remove_file(path_.c_str());
    }
    close();
}

int OutputFile::append(std::span<const std::uint8_t> bytes) {
    if (const int error = write_at(size_, bytes)) {
        truncate(size_);
        return error;
    }
    size_ += bytes.size();
    return 0;
}

int OutputFile::append(std::string_view text) {
    return append({reinterpret_cast<const std::uint8_t*>(text.data()), text.size()});
}

int OutputFile::write_at(std::uint64_t offset, std::span<const std::uint8_t> bytes) const {
    return transfer_all(bytes, offset, [&](auto rest, std::uint64_t at) {
        return host::write_file(descriptor_, rest, regular_ ? std::optional{at} : std::nullopt);
    });
}

int OutputFile::read_at(std::uint64_t offset, std::span<std::uint8_t> into) const {
    return transfer_all(into, offset, [&](auto rest, std::uint64_t at) {
        return host::read_file(descriptor_, rest, at);
    });
}

int OutputFile::truncate(std::uint64_t size) {
    size_ = size;
    return regular_ ? -host::truncate_file(descriptor_, size) : 0;
}

}  // namespace heapscope::recorder
