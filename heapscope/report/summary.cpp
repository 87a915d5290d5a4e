#include "heapscope/report/summary.h"

#include <fmt/format.h>

#include "heapscope/report/selection.h"

namespace heapscope::report {
namespace {

using analysis::Moment;
using analysis::Summary;
using profile::Counter;
using profile::Gauge;
using profile::State;

std::string size_in_blocks(std::int64_t bytes, std::int64_t blocks) {
    return fmt::format("{} in {}", format_size(bytes), format_count(blocks, "block"));
}

std::string describe_snapshot(const Moment& moment) {
    if (!moment.step) {
        return fmt::format("snapshot {}", moment.snapshot.value_or(0));
    }
    return fmt::format(
        "snapshot {}, step {}{}", moment.snapshot.value_or(0), *moment.step,
        moment.name.empty() ? "" : fmt::format(" of '{}'", clip_end(moment.name, 60)));
}

std::string identity(const Summary& summary) {
    const profile::Process& process = summary.process;
    std::string text = process.pid ? fmt::format("pid {}", *process.pid) : "pid unknown";
    if (process.rank) {
        text = fmt::format("rank {}, {}{}{}", *process.rank, text,
                           process.host.empty() ? "" : " on ", process.host);
    }
    if (!summary.has.whole_heap) {
        text += process.origin == "fork" ? ", forked after an attach" : ", attached to";
    }
    const std::string wall =
        format_duration(summary.last ? summary.last->state.gauges[Gauge::wall_us] : 0);
    if (!summary.complete) {
        return fmt::format("{}, INCOMPLETE: killed, still running or cut off after {}", text, wall);
    }
    const std::string_view ending = ending_of(summary);
    return fmt::format("{}, {} after {}", text,
                       ending == "exec"     ? "called exec"
                       : ending == "signal" ? "ended by a signal"
                                            : ending,
                       wall);
}

std::string peak_text(const Summary& summary, const Moment& peak) {
    const State& state = peak.state;
    std::string text = summary.has.block_counts ? size_in_blocks(state.bytes(), state.blocks())
                                                : format_size(state.bytes());
    if (const std::int64_t extra = state.gauges[Gauge::extra_bytes];
        extra != 0 && !summary.only_thread) {
        text += fmt::format(", plus {} of admin and rounding", format_size(extra));
    }
    if (summary.peak_slack != 0 && !summary.only_thread) {
        text += fmt::format(" (racing threads may have held up to {} more)",
                            format_size(summary.peak_slack));
    } else if (!summary.peak_is_exact) {
        text += peak.snapshot ? fmt::format(" (the highest snapshot, {})", *peak.snapshot)
                              : " (the highest that was saved)";
    }
    return text;
}

std::string allocated_text(const profile::Counters& totals) {
    const std::int64_t blocks = totals[Counter::allocated_blocks];
    const std::int64_t temporary = totals[Counter::temporary_blocks];
    return size_in_blocks(totals[Counter::allocated_bytes], blocks) + " in all" +
           (temporary == 0 ? ""
                           : fmt::format("; {} of the blocks were temporary",
                                         format_percent(temporary, blocks)));
}

std::string system_text(const Summary& summary, const State& state) {
    if (summary.resident_peak && summary.last) {
        const std::int64_t slack = summary.last->state.gauges[Gauge::resident_peak_slack_bytes];
        return fmt::format(
            "{} resident at most{}, without the profiler's share",
            format_size(*summary.resident_peak),
            slack == 0 ? "" : fmt::format(" (between samples, up to {} more)", format_size(slack)));
    }
    const std::string sizes = fmt::format("{} resident at most, with {} mapped",
                                          format_size(state.gauges[Gauge::resident_bytes]),
                                          format_size(state.gauges[Gauge::mapped_bytes]));
    if (summary.process.engine == "native") {
        return sizes + "; both include heapscope's own tables";
    }
    return fmt::format("{}. Both include Valgrind, which accounts for {} of the mapped size", sizes,
                       format_size(state.gauges[Gauge::profiler_mapped_bytes]));
}

std::string outside_text(const Summary& summary) {
    std::vector<std::string> parts;
    for (const auto& [bytes, what] : {std::pair{summary.most_mapping_bytes, "mappings"},
                                      {summary.most_thread_stack_bytes, "threads' stacks"}}) {
        if (bytes != 0) {
            parts.push_back(fmt::format("{} of {}", format_size(bytes), what));
        }
    }
    return parts.empty()
               ? ""
               : format_list(parts, "and") + " beside the heap, the most in any saved state";
}

std::string threads_text(const Summary& summary) {
    constexpr std::size_t most = 6;
    std::string text = "at the peak,";
    for (std::size_t i = 0; i < std::min(most, summary.threads.size()); ++i) {
        const analysis::ThreadShare& thread = summary.threads[i];
        text += fmt::format("{} #{}{} {}", i == 0 ? "" : ",", thread.number,
                            thread.name.empty() ? "" : " '" + clip_end(thread.name, 24) + "'",
                            format_size(thread.bytes_at_peak));
    }
    return summary.threads.size() > most
               ? fmt::format("{} and {} more", text, summary.threads.size() - most)
               : text;
}

std::string preexisting_text(const State& last) {
    const std::string text = "the heap from before the attach, whose size is unknown";
    return last.preexisting_freed_blocks == 0
               ? text
               : fmt::format(
                     "{}; {} of it were freed, as the allocator rounded them", text,
                     size_in_blocks(last.preexisting_freed_bytes, last.preexisting_freed_blocks));
}

using Lines = std::vector<std::pair<std::string_view, std::string>>;

void add_heap_lines(Lines& lines, const Summary& summary, const Moment& peak, const State& last) {
    lines.emplace_back("Peak", peak_text(summary, peak));
    if (!summary.has.final_state) {
        lines.emplace_back("Last", format_size(last.bytes()));
        return;
    }
    lines.emplace_back(summary.complete ? "Final" : "Latest",
                       size_in_blocks(last.bytes(), last.blocks()));
    lines.emplace_back("Allocated", allocated_text(last.totals));
    if (!summary.has.whole_heap) {
        lines.emplace_back("Besides", preexisting_text(last));
    } else if (const profile::Gauges& gauges = peak.state.gauges;
               gauges[Gauge::unrecorded_blocks] != 0) {
        lines.emplace_back("Besides", size_in_blocks(gauges[Gauge::unrecorded_bytes],
                                                     gauges[Gauge::unrecorded_blocks]) +
                                          " at the peak, from while recording was off");
    }
}

void add_process_lines(Lines& lines, const Summary& summary) {
    if (summary.last && summary.last->state.inherited_blocks != 0) {
        const State& last = summary.last->state;
        lines.emplace_back("Inherited",
                           size_in_blocks(last.inherited_bytes, last.inherited_blocks) +
                               " from the parent at the end; not counted here");
    }
    if (summary.process.measures_stacks) {
        lines.emplace_back("Stacks", format_size(summary.most_stack_bytes) + " at most");
    }
    if (const std::string text = outside_text(summary); !text.empty()) {
        lines.emplace_back("Outside", text);
    }
    if (summary.most_reserved_bytes != 0) {
        lines.emplace_back("Reserved", format_size(summary.most_reserved_bytes) +
                                           " of address space at most, which takes no memory");
    }
    if (summary.threads.size() > 1) {
        lines.emplace_back("Threads", threads_text(summary));
    }
    if (summary.most_resident) {
        lines.emplace_back("System", system_text(summary, *summary.most_resident));
    }
    const auto number = [](std::size_t count) {
        return format_count(static_cast<std::int64_t>(count));
    };
    lines.emplace_back(
        "Snapshots",
        !summary.has.steps
            ? fmt::format("{}, {} with stacks", number(summary.snapshots),
                          number(summary.snapshots_with_stacks))
            : fmt::format("{} requested, {} automatic", number(summary.requested_snapshots),
                          number(summary.snapshots - summary.requested_snapshots)));
}

}  // namespace

std::string summary_line(std::string_view label, std::string_view text, const Style& style) {
    return wrap(fmt::format("{:<11}", fmt::format("{}:", label)), style.safe(text), style.width);
}

std::string describe_moment(const Moment& moment) {
    if (!moment.is_peak && !moment.is_final) {
        if (moment.snapshot) {
            return describe_snapshot(moment);
        }
        return moment.is_first
                   ? "the start"
                   : format_duration(moment.state.gauges[Gauge::wall_us]) + " into the run";
    }
    const std::string text = moment.is_peak ? "the peak" : "the end";
    return moment.snapshot ? fmt::format("{} ({})", text, describe_snapshot(moment)) : text;
}

std::string describe_reserved(std::string_view amount) {
    return fmt::format("Reserved address space, which takes no memory: {}.", amount);
}

std::string_view ending_of(const Summary& summary) {
    if (!summary.complete) {
        return "incomplete";
    }
    return summary.end_reason == format::EndReason::exec     ? "exec"
           : summary.end_reason == format::EndReason::signal ? "signal"
           : summary.end_reason == format::EndReason::detach ? "detached"
           : summary.end_reason == format::EndReason::exit   ? "exited"
                                                             : "ended";
}

std::string describe_summary(const Summary& summary, const Style& style) {
    Lines lines{{"Command", clip_end(style.safe(summary.process.command), 3 * (style.width - 20))}};
    if (!summary.process.title.empty()) {
        lines.emplace_back("Title", summary.process.title);
    }
    if (const std::string limits = describe_limits(summary.has); !limits.empty()) {
        lines.emplace_back("Input", (summary.complete ? "" : "INCOMPLETE. ") + limits);
    } else {
        lines.emplace_back("Process", identity(summary));
    }
    if (summary.only_thread) {
        lines.emplace_back("Thread", fmt::format("only the blocks of #{}", *summary.only_thread));
    }
    if (!summary.peak || !summary.last) {
        lines.emplace_back("Peak", "unknown: the file ends before its first snapshot");
    } else if (!summary.recorded) {
        lines.emplace_back("Peak", "unknown: recording was never started");
    } else if (summary.measures_heap()) {
        add_heap_lines(lines, summary, *summary.peak, summary.last->state);
    }
    add_process_lines(lines, summary);
    for (const profile::Note& note : summary.notes) {
        lines.emplace_back("Warning", note.message);
    }
    std::string out;
    for (const auto& [label, text] : lines) {
        out += summary_line(label, text, style);
    }
    return out;
}

}  // namespace heapscope::report
