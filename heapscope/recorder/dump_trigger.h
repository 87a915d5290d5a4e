#pragma once

#include "heapscope/recorder/host.h"

namespace heapscope::recorder {

/// Watches a file's modification time. It never changes the file, so every process sees each touch,
/// and the file may belong to any user.
class DumpTrigger {
public:
    void watch(TextBuffer path) {
        path_ = std::move(path);
        first_file_ = host::open_file(path_.c_str(), host::OpenMode::status_only);
        was_touched();
    }

    bool is_set() const { return !path_.empty(); }

    bool was_touched() {
        std::optional<host::FileStatus> status = host::file_status(path_.c_str());
        if (!status && first_file_ >= 0) {
            status = host::file_status(first_file_);
            // An older time means that the file was replaced, and its successor has already been
            // seen.
            status = status && status->modified_ns > modified_ns_ ? status : std::nullopt;
        }
        return status && std::exchange(modified_ns_, status->modified_ns) != status->modified_ns;
    }

private:
    TextBuffer path_;
    /// The file as it was first opened. The path may no longer work after `chroot` or `setuid`.
    int first_file_ = -1;
    std::optional<std::uint64_t> modified_ns_;
};

}  // namespace heapscope::recorder
