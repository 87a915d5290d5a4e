// What `/proc` tells of this process's threads. All of it needs the files' lock.
#pragma once

#include <array>
#include <optional>

#include "heapscope/base/vector.h"
#include "heapscope/native/stopping/system_calls.h"

namespace heapscope::native {

/// The name of a thread's folder. It is not the thread's id if `/proc` is another pid namespace's.
enum class TaskNumber : std::uint32_t {};

/// Empty if they cannot be read. While threads end, others may be missing.
Vector<TaskNumber> list_tasks();

struct TaskStatus {
    long id = 0;
    std::array<char, 16> name{};
    /// As `ps` shows it.
    char state = 0;
    /// How often it has gone to sleep or been stopped.
    std::uint64_t sleeps = 0;
    bool is_traced = false;

    bool has_ended() const { return state == 'Z' || state == 'X'; }
    /// It waits for an event, or a debugger has stopped it. Waiting for a disk does not count.
    bool is_asleep() const { return state == 'S' || state == 't'; }
};

/// Nothing if the thread is gone.
std::optional<TaskStatus> status_of(TaskNumber task);

/// Nothing if the thread is running, or the process may not look at itself.
std::optional<SystemCall> call_of(TaskNumber task);

/// How many seccomp filters the calling thread has; at most 1 before Linux 5.9.
std::uint64_t count_seccomp_filters();

/// Under an emulator, the kernel's tasks and their registers are the emulator's.
bool is_emulated();

}  // namespace heapscope::native
