// The profiler's options: one table for both hosts and for --help.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "heapscope/base/text_buffer.h"

namespace heapscope::protocol {

enum class TimeUnit : std::uint8_t { instructions, milliseconds, bytes };

/// As `--time-unit` spells it.
std::string_view name_of(TimeUnit unit);

using Names = Vector<std::string_view>;

/// The texts point into the arguments, which must outlive the options.
struct Options {
    bool record_from_start = true;
    bool disable_auto_snapshots = false;
    Names start_at;
    Names stop_at;
    Names snapshot_at;
    std::uint64_t snapshot_every_us = 0;
    std::string_view dump_trigger;
    Names only_process;
    bool mappings = true;
    bool inspect = false;

    std::string_view out_file;
    std::string_view profile_file;
    std::uint64_t max_profile_bytes = std::uint64_t{64} << 20;

    bool heap = true;
    std::uint64_t heap_admin = 8;
    bool stacks = false;
    bool pages_as_heap = false;
    std::uint64_t depth = 30;
    /// A stack that is still inside libraries at `depth` continues to the program's first frame,
    /// because the line to blame may lie there. It never grows beyond this depth.
    std::uint64_t extended_depth = 2 * depth;
    Names alloc_functions;
    Names ignored_functions;
    Percent threshold{Percent::one};
    Percent peak_inaccuracy{Percent::one};
    TimeUnit time_unit = TimeUnit::instructions;
    std::uint64_t detailed_frequency = 10;
    std::uint64_t max_snapshots = 100;

    bool fast_paths = true;
    bool optimize_code = true;
    bool verify_stacks = false;

    /// A file that `heapscope run` reads to learn which files were written.
    std::string_view announce_to;
    /// These three are passed on to the program after an `exec`; see `Identity`.
    std::string_view continued_run;
    std::string_view first_pid;
    std::string_view base_folder;
    /// `heapscope attach` sets this, so that all the processes that it attaches to form one run.
    std::string_view attached_run;
    /// Unless 0, the monotonic time at which a process detaches by itself.
    std::uint64_t detach_at_us = 0;

    // From options of Valgrind's core.
    std::uint64_t alignment = 16;
    bool show_below_main = false;
    Names full_path_after;

    /// The arguments as the user gave them, without the internal ones.
    Names given;
};

enum class OptionGroup : std::uint8_t { recording, output, massif, debugging, internal };

struct OptionSpec {
    OptionGroup group;
    std::string_view name;
    std::string_view value;
    std::string_view help;
    /// Stores the value and returns null, or returns a description of the values that are allowed.
    const char* (*apply)(Options& options, std::string_view value);
};

enum class ParseResult : std::uint8_t { accepted, unknown, refused };

/// Applies one `--name=value`. If it is refused, `cause` says why.
ParseResult parse_option(Options& options, std::string_view argument, TextBuffer& cause);

/// Applies what the options imply for each other. Returns a message if they conflict, or else null.
const char* finish_options(Options& options);

/// Whether `--only-process` lets the program be recorded.
bool is_selected(const Options& options, std::string_view path);

std::span<const OptionSpec> all_options();

/// The options of one group, for --help.
void describe_options(OptionGroup group, TextBuffer& out);

}  // namespace heapscope::protocol
