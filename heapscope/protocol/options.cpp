#include "heapscope/protocol/options.h"

#include "heapscope/base/glob.h"
#include "heapscope/base/text.h"
#include "heapscope/base/units.h"

namespace heapscope::protocol {
namespace {

template <bool Options::*field>
const char* yes_or_no(Options& options, std::string_view value) {
    options.*field = value == "yes";
    return value == "yes" || value == "no" ? nullptr : "yes or no";
}

template <std::string_view Options::*field>
const char* text(Options& options, std::string_view value) {
    options.*field = value;
    return value.empty() ? "a name" : nullptr;
}

template <Names Options::*field>
const char* another_name(Options& options, std::string_view value) {
    (options.*field).push_back(value);
    return value.empty() ? "a name" : nullptr;
}

template <Percent Options::*field>
const char* percentage(Options& options, std::string_view value) {
    const auto millionths = parse_scaled(value, Percent::one).value_or(Percent::whole + 1);
    options.*field = {millionths};
    return millionths <= Percent::whole ? nullptr : "a percentage from 0 to 100";
}

bool store_within(std::optional<std::uint64_t> value, std::uint64_t least, std::uint64_t most,
                  std::uint64_t& field) {
    field = value.value_or(0);
    return value && least <= field && field <= most;
}

const char* heap_admin(Options& options, std::string_view value) {
    return store_within(parse_size(value), 0, 1024, options.heap_admin) ? nullptr
                                                                        : "a size from 0 to 1024";
}

const char* depth(Options& options, std::string_view value) {
    const bool is_valid = store_within(parse_count(value), 1, 200, options.depth);
    options.extended_depth = options.depth;
    return is_valid ? nullptr : "a number from 1 to 200";
}

const char* detailed_frequency(Options& options, std::string_view value) {
    return store_within(parse_count(value), 1, 1'000'000, options.detailed_frequency)
               ? nullptr
               : "a number from 1 to 1000000";
}

const char* max_snapshots(Options& options, std::string_view value) {
    return store_within(parse_count(value), 10, 1000, options.max_snapshots)
               ? nullptr
               : "a number from 10 to 1000";
}

const char* max_profile_size(Options& options, std::string_view value) {
    return store_within(parse_size(value), 4096, UINT64_MAX, options.max_profile_bytes)
               ? nullptr
               : "a size of at least 4K, such as 64M";
}

const char* snapshot_every(Options& options, std::string_view value) {
    return store_within(parse_duration_us(value), 1000, UINT64_MAX, options.snapshot_every_us)
               ? nullptr
               : "a duration of at least 1ms, such as 500ms, 10s or 5m";
}

const char* detach_at(Options& options, std::string_view value) {
    return store_within(parse_count(value), 1, UINT64_MAX, options.detach_at_us) ? nullptr
                                                                                 : "a time";
}

const char* time_unit(Options& options, std::string_view value) {
    for (const TimeUnit unit : {TimeUnit::instructions, TimeUnit::milliseconds, TimeUnit::bytes}) {
        if (value == name_of(unit)) {
            options.time_unit = unit;
            return nullptr;
        }
    }
    return "i, ms or B";
}

using enum OptionGroup;

constexpr OptionSpec table[] = {
    {recording, "--record-from-start", "yes|no", "with no, record nothing until started [yes]",
     yes_or_no<&Options::record_from_start>},
    {recording, "--disable-auto-snapshots", "yes|no", "take only the requested snapshots [no]",
     yes_or_no<&Options::disable_auto_snapshots>},
    {recording, "--start-at", "FUNCTION", "start recording on entry to FUNCTION",
     another_name<&Options::start_at>},
    {recording, "--stop-at", "FUNCTION", "stop recording on entry to FUNCTION",
     another_name<&Options::stop_at>},
    {recording, "--snapshot-at", "FUNCTION", "take a snapshot on entry to FUNCTION",
     another_name<&Options::snapshot_at>},
    {recording, "--snapshot-every", "DURATION", "take a snapshot by the wall clock",
     snapshot_every},
    {recording, "--dump-trigger", "FILE", "take a snapshot when FILE is touched",
     text<&Options::dump_trigger>},
    {recording, "--only-process", "GLOB", "record only programs of this name",
     another_name<&Options::only_process>},
    {recording, "--mappings", "yes|no", "record mappings and threads' stacks too [yes]",
     yes_or_no<&Options::mappings>},
    {recording, "--inspect", "yes|no", "inspect at steps 4, 8, 16, ..., stops and exit [no]",
     yes_or_no<&Options::inspect>},

    {output, "--heapscope-out-file", "FILE|none", "Massif file [heapscope.out.%p]",
     text<&Options::out_file>},
    {output, "--massif-out-file", "FILE|none", "the same", text<&Options::out_file>},
    {output, "--profile-file", "FILE|none", "the profile [heapscope.%p.hsp]",
     text<&Options::profile_file>},
    {output, "--max-profile-size", "SIZE", "room for automatic history [64M]", max_profile_size},

    {massif, "--heap", "yes|no", "profile heap blocks [yes]", yes_or_no<&Options::heap>},
    {massif, "--heap-admin", "SIZE", "admin bytes charged for each block [8]", heap_admin},
    {massif, "--stacks", "yes|no", "measure thread stacks too; slow [no]",
     yes_or_no<&Options::stacks>},
    {massif, "--pages-as-heap", "yes|no", "profile mapped pages, not blocks [no]",
     yes_or_no<&Options::pages_as_heap>},
    {massif, "--depth", "N", "frames kept of each call stack [30, or up to 60 to leave a library]",
     depth},
    {massif, "--alloc-fn", "FUNCTION", "charge its allocations to its caller",
     another_name<&Options::alloc_functions>},
    {massif, "--ignore-fn", "FUNCTION", "leave out its allocations",
     another_name<&Options::ignored_functions>},
    {massif, "--threshold", "PERCENT", "smallest share in the Massif file [1.0]",
     percentage<&Options::threshold>},
    {massif, "--peak-inaccuracy", "PERCENT", "slack of the Massif file's peak [1.0]",
     percentage<&Options::peak_inaccuracy>},
    {massif, "--time-unit", "i|ms|B", "instructions, milliseconds or bytes [i; ms in native mode]",
     time_unit},
    {massif, "--detailed-freq", "N", "every Nth snapshot is detailed [10]", detailed_frequency},
    {massif, "--max-snapshots", "N", "snapshots in the Massif file [100]", max_snapshots},

    {debugging, "--verify-stacks", "yes|no", "check cached stacks by a full unwind [no]",
     yes_or_no<&Options::verify_stacks>},
    {debugging, "--fast-paths", "yes|no", "use direct calls and the stack cache [yes]",
     yes_or_no<&Options::fast_paths>},
    {debugging, "--optimize-code", "yes|no", "speed up the code that the tool runs [yes]",
     yes_or_no<&Options::optimize_code>},

    {internal, "--announce-to", "FILE", "", text<&Options::announce_to>},
    {internal, "--continued-run", "ID", "", text<&Options::continued_run>},
    {internal, "--first-pid", "PID", "", text<&Options::first_pid>},
    {internal, "--base-folder", "FOLDER", "", text<&Options::base_folder>},
    {internal, "--attached-run", "ID", "", text<&Options::attached_run>},
    {internal, "--detach-at", "MICROSECONDS", "", detach_at},
};

}  // namespace

std::string_view name_of(TimeUnit unit) {
    if (unit == TimeUnit::instructions) {
        return "i";
    }
    return unit == TimeUnit::milliseconds ? "ms" : "B";
}

ParseResult parse_option(Options& options, std::string_view argument, TextBuffer& cause) {
    std::string_view value = argument;
    const std::string_view name = take_until(value, '=');
    for (const OptionSpec& option : table) {
        if (option.name != name) {
            continue;
        }
        if (const char* expected = option.apply(options, value)) {
            cause << name << " takes " << expected << ", not '" << OneLine{value} << "'";
            return ParseResult::refused;
        }
        if (option.group != internal) {
            options.given.push_back(argument);
        }
        return ParseResult::accepted;
    }
    return ParseResult::unknown;
}

const char* finish_options(Options& options) {
    if (options.pages_as_heap && options.stacks) {
        return "--pages-as-heap=yes cannot be used with --stacks=yes: the pages include the stacks";
    }
    options.pages_as_heap = options.pages_as_heap && options.heap;
    if (options.pages_as_heap) {
        options.heap_admin = 0;
    }
    // Counted pages include the mappings.
    options.mappings = options.mappings && options.heap && !options.pages_as_heap;
    if (!options.start_at.empty()) {
        options.record_from_start = false;
    }
    return nullptr;
}

bool is_selected(const Options& options, std::string_view path) {
    return options.only_process.empty() ||
           std::ranges::any_of(options.only_process, [&](std::string_view pattern) {
               return glob_matches(pattern, base_name(path)) || glob_matches(pattern, path);
           });
}

std::span<const OptionSpec> all_options() {
    return table;
}

void describe_options(OptionGroup group, TextBuffer& out) {
    constexpr std::size_t help_column = 33;
    for (const OptionSpec& option : table) {
        if (option.group != group) {
            continue;
        }
        const std::size_t used = option.name.size() + option.value.size() + 1;
        out << "    " << option.name << '=' << option.value
            << Spaces{help_column - std::min(used, help_column)} << option.help << '\n';
    }
}

}  // namespace heapscope::protocol
