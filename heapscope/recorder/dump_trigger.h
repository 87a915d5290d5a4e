#pragma once

#include "heapscope/recorder/host.h"

namespace heapscope::recorder {

/// Watches a file's modification time. It only looks, so that every process sees each touch and the
/// file may belong to anyone.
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
            // If it is older, another file has had its name since.
            status = status && status->modified_ns > modified_ns_ ? status : std::nullopt;
        }
        return status && std::exchange(modified_ns_, status->modified_ns) != status->modified_ns;
    }

private:
    TextBuffer path_;
    /// For after `chroot` or `setuid`, when the path may lead nowhere.
    int first_file_ = -1;
    std::optional<std::uint64_t> modified_ns_;
};

}  // namespace heapscope::recorder
