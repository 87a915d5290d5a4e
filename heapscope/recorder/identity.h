#pragma once

#include <array>
#include <optional>

#include "heapscope/protocol/options.h"
#include "heapscope/recorder/host.h"
#include "heapscope/recorder/proc_file.h"

namespace heapscope::recorder {

/// What the host knows of the program. The texts must outlive the recorder.
struct Program {
    protocol::Names arguments;  ///< starting with the program itself
    std::string_view working_folder;
    std::string_view engine;
    /// A cheaper clock, which is read at allocations and frees.
    std::uint64_t (*coarse_monotonic_us)() = host::monotonic_us;
    /// Whether code is loaded at other addresses in each run, which it is not under Valgrind.
    bool has_random_layout = false;
    /// Where the string of the program's own `argv[0]` lies.
    std::uintptr_t first_argument = 0;
    /// The profiler came in while the program ran, so blocks and mappings from before are unknown.
    bool is_attached = false;
    /// The program had already written a title over its arguments when the profiler attached.
    bool has_title = false;
};

enum class Origin : std::uint8_t { root, fork, exec };

/// Which process this is, and which run it belongs to.
struct Identity {
    Identity(const protocol::Options& options, const Program& program);

    void become_forked_child();
    /// The options that let the program after an `exec` continue this run.
    std::array<TextBuffer, 3> handed_on_options() const;

    Origin origin;
    std::uint64_t pid;
    /// The process that the user started, whatever it has exec'ed since.
    std::uint64_t first_pid;
    std::uint64_t parent_pid;
    /// Its parent is the `heapscope run` that started it.
    bool is_child_of_run = false;
    std::uint64_t start_unix_us;
    std::optional<std::uint64_t> rank;
    std::optional<std::uint64_t> job_size;
    TextBuffer host;
    TextBuffer run;
    /// Where the run began, so that a `chdir` does not scatter its files.
    std::string_view base_folder;
};

}  // namespace heapscope::recorder
