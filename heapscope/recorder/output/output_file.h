#pragma once

#include <span>

#include "heapscope/base/text_buffer.h"

namespace heapscope::recorder {

/// A file that stays open for the life of the process, because after `setuid` or `chroot` it might
/// not be possible to open it again. Operations return 0 or an errno value.
class OutputFile {
public:
    enum class Existing : std::uint8_t { keep, keep_profile, replace };

    /// Returns EEXIST if a running process is writing the file, or if `existing` says to keep it.
    /// It truncates nothing, so nothing is lost if the run is refused later. Processes share a
    /// device or a pipe.
    int open(std::string_view path, Existing existing);
    void close();
    /// Closes the file, and removes it if `open` created it.
    void abandon();

    /// Appends `bytes`. After a failure it removes the part that was written, if the file allows
    /// that.
    int append(std::span<const std::uint8_t> bytes);
    int append(std::string_view text);
    int write_at(std::uint64_t offset, std::span<const std::uint8_t> bytes) const;
    int read_at(std::uint64_t offset, std::span<std::uint8_t> into) const;
    int truncate(std::uint64_t size);

    bool is_open() const { return descriptor_ >= 0; }
    bool is_regular() const { return regular_; }
    std::uint64_t size() const { return size_; }
    std::string_view path() const { return path_.view(); }

private:
    bool holds_profile() const;

    int descriptor_ = -1;
    bool regular_ = true;
    bool created_ = false;
    std::uint64_t size_ = 0;
    TextBuffer path_;
};

}  // namespace heapscope::recorder
