#pragma once

#include "heapscope/recorder/host.h"

namespace heapscope::recorder {

/// A file in `/proc`. It stays open once it has been read, as that is faster and still works after
/// a `chroot`.
class ProcFile {
public:
    explicit constexpr ProcFile(const char* path) : path_(path) {}

    void open();
    /// Call it in a forked child too, where the open file is the parent's.
    void close();

    /// Replaces `text`, with nothing if the file cannot be read.
    void read_all(TextBuffer& text);
    /// A negative result is an errno value, negated.
    std::int64_t read_at(std::uint64_t offset, std::span<std::uint8_t> into);

private:
    [[maybe_unused]] const char* path_;
    int file_ = -1;
};

/// The bytes in a line such as `VmRSS:  1024 kB`, if it begins with `key`.
std::optional<std::int64_t> size_after(std::string_view key, std::string_view line);

/// Empty if it cannot be read.
TextBuffer read_proc_file(TextBuffer path);
/// The same for `/proc/PID/NAME`.
TextBuffer read_proc_file(std::uint64_t pid, std::string_view name);

/// The text of this process's `maps`.
TextBuffer read_own_maps();

/// Fields of `/proc/PID/stat`, numbered as in proc(5).
enum class StatField : std::uint8_t {
    state = 3,
    parent = 4,
    process_group = 5,
    session = 6,
    terminal = 7,
    thread_count = 20,
    start_time = 22,
    argument_start = 48,
};

/// A field of that file's text; empty if it is missing.
std::string_view stat_field(std::string_view stat, StatField field);

/// 0 if it cannot be read.
std::uint64_t read_stat_field(std::uint64_t pid, StatField field);

}  // namespace heapscope::recorder
