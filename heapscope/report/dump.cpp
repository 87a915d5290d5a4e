#include "heapscope/report/dump.h"

#include <fmt/format.h>

#include <array>

#include "heapscope/analysis/code/model.h"
#include "heapscope/report/stacks.h"

namespace heapscope::report {
namespace {

using format::Cursor;
using format::RecordType;

constexpr std::array record_names{"process", "strings",   "frames",     "stacks", "sites",
                                  "state",   "recording", "thread",     "note",   "end",
                                  "title",   "mappings",  "inspection", "holders"};
constexpr std::array kind_names{"automatic", "requested", "timed", "checkpoint"};
constexpr std::array end_names{"exit", "exec", "signal", "detach"};
constexpr std::array<const char*, format::Gauges::size> gauge_names{"time",
                                                                    "time_before_start",
                                                                    "wall_us",
                                                                    "extra_bytes",
                                                                    "stack_bytes",
                                                                    "unrecorded_bytes",
                                                                    "unrecorded_blocks",
                                                                    "resident_bytes",
                                                                    "mapped_bytes",
                                                                    "profiler_mapped_bytes",
                                                                    "epoch",
                                                                    "processor_us",
                                                                    "whole_peak_bytes",
                                                                    "merges",
                                                                    "share_renewals",
                                                                    "peak_slack_bytes",
                                                                    "whole_peak_slack_bytes",
                                                                    "reserved_bytes",
                                                                    "program_resident_bytes",
                                                                    "program_file_bytes",
                                                                    "resident_peak_bytes",
                                                                    "resident_peak_slack_bytes"};
constexpr std::array<const char*, format::Counters::size> counter_names{
    "live_bytes", "live_blocks", "allocated_bytes", "allocated_blocks", "temporary_blocks"};
constexpr std::array reason_names{"request", "step", "stop", "exit"};
constexpr std::array<const char*, format::InspectionTotals::size> total_names{
    "resident", "swapped",  "reserved", "heap",     "allocator", "mappings",   "stacks",
    "files",    "profiler", "other",    "overhead", "pinned",    "releasable", "duration_us"};
constexpr std::array<const char*, format::SiteUses::size> use_names{
    "bytes", "blocks", "resident_bytes", "pinned_bytes"};

constexpr std::array<const char*, format::ScanTotals::size> unseen_names{
    "unread_bytes", "threads_without_registers"};
constexpr std::array<const char*, format::RootTotals::size> root_total_names{"bytes", "blocks",
                                                                             "sole_bytes"};

/// The format numbers these from 1.
std::string name_in(std::span<const char* const> names, std::uint64_t value) {
    return value >= 1 && value <= names.size() ? names[value - 1]
                                               : fmt::format("unknown({})", value);
}

std::string describe_changes(std::span<const char* const> names,
                             std::span<const std::int64_t> values) {
    std::string text;
    for (std::size_t i = 0; i < values.size(); ++i) {
        text += values[i] == 0 ? "" : fmt::format(" {}={:+}", names[i], values[i]);
    }
    return text;
}

template <typename Describe>
std::string describe_list(Cursor& in, Describe describe_item) {
    std::string text;
    for (std::size_t left = in.count(); left > 0 && in.ok(); --left) {
        text += describe_item();
    }
    return text;
}

// Each read is a statement of its own, because arguments are evaluated in no fixed order.
std::string describe_numbers(Cursor& in, std::initializer_list<std::string_view> names) {
    std::string text;
    for (const std::string_view name : names) {
        text += fmt::format(" {}={}", name, in.uint());
    }
    return text;
}

std::string describe_frame(Cursor& in) {
    std::string text = fmt::format(" address={:#x}", in.uint());
    text += describe_numbers(in, {"object"});
    return text + describe_list(in, [&] {
               return " |" + describe_numbers(in, {"function", "file", "line"});
           });
}

std::string describe_frees(const format::UnrecordedTally& tally) {
    return fmt::format("\n  unrecorded size={} freed={} allocated={}", tally.size, tally.freed,
                       tally.allocated);
}

std::string describe_frees(const format::CohortFrees& frees) {
    return fmt::format("\n  freed site={} born={}..{} blocks={} bytes={}", frees.site,
                       frees.cohort.first, frees.cohort.end() - 1, frees.blocks, frees.bytes);
}

std::string describe_frees(const format::CallerFrees& frees) {
    return fmt::format("\n  freed caller={:#x} size={} blocks={}", profile::index_of(frees.caller),
                       frees.size, frees.blocks);
}

std::string describe_frees(const format::PreexistingFrees& frees) {
    return fmt::format("\n  freed preexisting usable_size={} blocks={}", frees.usable_size,
                       frees.blocks);
}

template <typename Key>
std::string describe_sites(Cursor& in, std::span<const char* const> names) {
    std::string text;
    format::read_site_list<Key>(in, [&](std::uint64_t site, const format::Fields<Key>& fields) {
        text += fmt::format("\n  site {}{}", site, describe_changes(names, fields.values));
    });
    return text;
}

std::string describe_state(Cursor& in, format::Gauges& gauges) {
    const std::uint64_t kind = Cursor(in).uint();
    const format::StateHead head = format::read_state_head(in);
    std::string text = " " + name_in(kind_names, kind);
    for (const auto& [flag, name] : {std::pair{format::state_flag::peak, " peak"},
                                     {format::state_flag::recording, " recording"},
                                     {format::state_flag::system, " system"},
                                     {format::state_flag::resident, " resident"},
                                     {format::state_flag::sample, " sample"},
                                     {format::state_flag::inspected, " inspected"}}) {
        text += (head.flags & flag) != 0 ? name : "";
    }
    text += fmt::format(" name={}\n  gauges{}", head.name,
                        describe_changes(gauge_names, head.gauge_changes.values));
    text += describe_sites<format::Counter>(in, counter_names);
    format::read_frees(in, format::epoch_of(gauges += head.gauge_changes),
                       [&](const auto& frees) { text += describe_frees(frees); });
    return text;
}

/// All of the record after its problem. `+1` marks the numbers in which 0 means none.
std::string describe_holders(Cursor& in) {
    const auto list = [&](std::string_view noun, auto describe_item) {
        std::size_t number = 0;
        return describe_list(
            in, [&] { return fmt::format("\n  {} {}:{}", noun, number++, describe_item()); });
    };
    std::string text =
        "\n  unseen" + describe_changes(unseen_names, format::ScanTotals::read(in).values);
    text += list("root", [&] {
        const std::string numbers =
            describe_numbers(in, {"kind", "flags", "name", "object", "function", "file", "line",
                                  "mapper+1", "thread", "thread_name"});
        return numbers + describe_changes(root_total_names, format::RootTotals::read(in).values);
    });
    text += list("link", [&] {
        return describe_numbers(in, {"parent+1", "site", "class", "shape", "flags", "blocks"});
    });
    return text + list("holding", [&] {
               return describe_numbers(in, {"site", "root", "link+1", "bytes", "blocks"});
           });
}

}  // namespace

std::string RecordDumper::describe(const format::Record& record, std::uint64_t offset) {
    Cursor in(record.payload);
    std::string text =
        fmt::format("@{} {}{}", offset, name_in(record_names, profile::index_of(record.type)),
                    describe_payload(record.type, in));
    if (!in.ok()) {
        text += "\n  (the record ends too early)";
    } else if (in.remaining() > 0) {
        text += fmt::format("\n  ({} not understood)", count_of(in.remaining(), "byte"));
    }
    return text + "\n";
}

std::string RecordDumper::describe_payload(RecordType type, Cursor& in) {
    const auto table = [&](std::size_t& number, auto describe_item) {
        return describe_list(in,
                             [&] { return fmt::format("\n  {}:{}", number++, describe_item()); });
    };
    const auto two_texts = [&] {
        const std::string first = style_.safe(in.text());
        return first + quoted(in.text());
    };
    switch (type) {
        case RecordType::process:
            return describe_list(in, [&] { return "\n  " + two_texts(); });
        case RecordType::strings:
            return table(strings_, [&] { return quoted(in.text()); });
        case RecordType::frames: {
            std::size_t tagged = frames_;
            std::string text = table(frames_, [&] { return describe_frame(in); });
            for (; tagged < frames_ && in.remaining() > 0; ++tagged) {
                text += fmt::format("\n  {}: tag={:#x}", tagged, in.uint());
            }
            return text;
        }
        case RecordType::stacks:
            return table(stacks_, [&] {
                return describe_list(in, [&] { return fmt::format(" {}", in.uint()); });
            });
        case RecordType::sites:
            return table(sites_, [&] {
                return describe_numbers(in, {"stack", "thread", "flags"});
            });
        case RecordType::state:
            return describe_state(in, gauges_);
        case RecordType::recording:
            return describe_numbers(in, {"on", "time", "wall_us"});
        case RecordType::thread: {
            const std::string numbers = describe_numbers(in, {"number", "system_id"});
            return numbers + quoted(in.text());
        }
        case RecordType::note:
            return " " + two_texts();
        case RecordType::end:
            return " " + name_in(end_names, in.uint());
        case RecordType::title:
            return quoted(in.text());
        case RecordType::mappings:
            return describe_sites<format::Counter>(in, counter_names);
        case RecordType::inspection: {
            const std::string reason = name_in(reason_names, Cursor(in).uint());
            const format::InspectionHead head = format::read_inspection_head(in);
            return fmt::format(" {} flags={}{}\n  totals{}{}", reason, head.flags,
                               quoted(head.allocator),
                               describe_changes(total_names, head.totals.values),
                               describe_sites<format::SiteUse>(in, use_names));
        }
        case RecordType::holders: {
            const std::string problem = quoted(in.text());
            return " problem" + problem + describe_holders(in);
        }
    }
    return "";
}

std::string RecordDumper::quoted(std::string_view text) const {
    return fmt::format(" \"{}\"", style_.safe(text));
}

std::string describe_header(const format::Header& header) {
    return fmt::format("@0 header version={} revision={} begin={} end={}\n", header.version,
                       header.revision, header.records_begin, header.records_end);
}

std::string dump_massif(const profile::Profile& profile, const Style& style) {
    const analysis::CodeModel code(profile);
    std::string text = fmt::format(
        "a Massif file, which has no records; these are its snapshots\ncommand \"{}\"\n",
        style.safe(profile.process.command));
    for (std::size_t i = 0; i < profile.states.size(); ++i) {
        const profile::State& state = profile.states[i];
        text += fmt::format("snapshot {} time={} bytes={} extra_bytes={} stack_bytes={}\n", i,
                            state.time(), state.bytes(), state.gauges[format::Gauge::extra_bytes],
                            state.gauges[format::Gauge::stack_bytes]);
        profile.for_each_change(i, [&](profile::SiteId site, const format::Counters& change) {
            text +=
                fmt::format("  site {}{} {}\n", profile::index_of(site),
                            describe_changes(counter_names, change.values),
                            describe_place(code.call_stack_of(site).site(), style, style.width));
        });
    }
    return text;
}

}  // namespace heapscope::report
