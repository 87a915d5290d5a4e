#pragma once

#include "heapscope/base/text_buffer.h"

namespace heapscope::recorder {

/// `/proc/PID/NAME`; empty if it cannot be read.
TextBuffer read_proc_file(std::uint64_t pid, std::string_view name);

/// Fields of `/proc/PID/stat`, numbered as in proc(5).
enum class StatField : std::uint8_t {
    state = 3,
    parent = 4,
    process_group = 5,
    session = 6,
    terminal = 7,
    thread_count = 20,
    start_time = 22,
};

/// A field of that file's text; empty if it is missing.
std::string_view stat_field(std::string_view stat, StatField field);

/// 0 if it cannot be read.
std::uint64_t read_stat_field(std::uint64_t pid, StatField field);

}  // namespace heapscope::recorder
