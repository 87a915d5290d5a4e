#pragma once

#include <array>

#include "heapscope/base/text_buffer.h"
#include "heapscope/tool/valgrind.h"

namespace heapscope::tool::debug_info {

/// Remembers a file that has been read, so that it can be opened again.
class FileIdentity {
public:
    FileIdentity() = default;
    explicit FileIdentity(std::string_view path) : path_(TextBuffer::of(path)), stamp_(stamp()) {}

    /// Empty if the file has been changed or replaced.
    std::string_view path_if_same() { return stamp() == stamp_ ? path_.view() : ""; }

private:
    using Stamp = std::array<ULong, 5>;

    Stamp stamp() {
        vg_stat status{};
        if (!path_.empty()) {
            VG_(stat)(path_.c_str(), &status);
        }
        return {status.dev, status.ino, static_cast<ULong>(status.size), status.mtime,
                status.mtime_nsec};
    }

    TextBuffer path_;
    Stamp stamp_{};
};

}  // namespace heapscope::tool::debug_info
