// What /proc says about the processes of this machine.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace heapscope::control {

struct Process {
    pid_t pid = 0;
    pid_t parent = 0;
    std::string name;
    bool stopped = false;
    uid_t user = 0;  // Effective.
    gid_t group = 0;
    /// The real or the saved user differs, so the process can become that user again.
    bool has_other_user = false;
};

/// Nothing for a process that has ended, or a thread that is not its process's first.
std::optional<Process> read_process(pid_t pid);

/// For a number that `read_process` has nothing for.
std::string why_no_process(pid_t pid);

/// Parents come before their children.
std::vector<Process> descendants_of(pid_t pid);

std::vector<pid_t> threads_of(pid_t pid);
/// The first thread, or another if that has ended.
pid_t live_thread_of(pid_t pid);

/// `/proc/PID/ENTRY`.
std::string proc_path(pid_t pid, std::string_view entry);

/// The same by way of a thread that still runs: much is empty once the first one has ended.
std::string live_proc_path(pid_t pid, std::string_view entry);

/// Empty if it cannot be read.
std::string executable_of(pid_t pid);
std::vector<std::string> arguments_of(pid_t pid);

bool is_same_file(const std::string& one, const std::string& other);

/// The profile that the process is writing, found among its open files.
std::optional<std::string> open_profile_of(pid_t pid);

}  // namespace heapscope::control
