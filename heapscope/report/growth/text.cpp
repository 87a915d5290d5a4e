#include "heapscope/report/growth/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "heapscope/analysis/growth/sites.h"
#include "heapscope/report/growth/holders.h"
#include "heapscope/report/growth/resident.h"
#include "heapscope/report/growth/routes.h"
#include "heapscope/report/growth/words.h"
#include "heapscope/report/inspections/holder.h"
#include "heapscope/report/stacks.h"
#include "heapscope/report/table.h"

namespace heapscope::report {
namespace {

using growth::Basis;
using growth::Cause;
using growth::MergedGrowth;
using growth::Pattern;
using growth::Site;
using growth::Summary;
using growth::Verdict;

/// `rest` behind `start` if it fits, or else on a line of its own.
std::string joined(const std::string& start, std::size_t start_columns, const std::string& rest,
                   const Style& style) {
    return start_columns + columns_of(rest) <= style.width
               ? start + rest + '\n'
               : start.substr(0, start.find_last_not_of(' ') + 1) + '\n' +
                     wrap("    ", rest, style.width);
}

std::string trend_line(const std::vector<double>& values) {
    constexpr std::string_view levels = "_.-=*#";
    const auto [low, high] = std::ranges::minmax(values);
    std::string line;
    for (const double value : values) {
        const double share = high == low ? 0 : (value - low) / (high - low);
        line += levels[static_cast<std::size_t>(std::lround(share * (levels.size() - 1)))];
    }
    return '[' + line + ']';
}

std::string process_name(const Summary& process, const Style& style) {
    return style.safe(describe_process(process.process, process.path));
}

/// One line, with a trend half as long to leave room for the name.
std::string steady_site(const Site& site, const Style& style) {
    constexpr std::size_t most_points = 12;
    const std::string start = fmt::format(
        "  {:<8} {} {:>8}  ", pattern_name(site.pattern),
        trend_line(growth::resampled(site.trend, std::min(most_points, site.trend.size()))),
        format_fractional_size(site.last_bytes));
    const std::size_t room = start.size() + room_after(start, style) <= style.width
                                 ? room_after(start, style)
                                 : room_after("    ", style);
    return joined(start, start.size(), describe_marked_cause(site.stack, site.kind, style, room),
                  style);
}

std::string cause_list(const MergedGrowth& merged, const Style& style) {
    std::string text;
    std::string steady;
    std::size_t number = 0;
    const std::vector<const Cause*> causes = merged.first_causes();
    for (const Cause* cause : causes) {
        if (cause->pattern <= Pattern::replacement) {
            text += '\n' + describe_rising_cause(++number, *cause, merged.processes(), style);
        } else {
            steady += steady_site(*cause, style);
        }
    }
    if (!steady.empty()) {
        text += "\nChanged without a lasting rise:\n" + steady;
    }
    const std::size_t left_out = merged.cause_count() - causes.size();
    if (left_out > 0 && !causes.empty()) {
        text +=
            wrap("  ... ",
                 fmt::format("and {} (growth --top N lists more)", count_of(left_out, "more line")),
                 style.width);
    }
    return text;
}

std::string process_table(const MergedGrowth& merged, const Style& style) {
    constexpr std::size_t most_rows = 32;
    std::vector<const Summary*> rows;
    for (const Summary& process : merged.processes()) {
        rows.push_back(&process);
    }
    std::ranges::stable_sort(rows, {}, [](const Summary* row) {
        return std::tuple(row->basis, row->verdict, -row->total_rate(), !row->resident_rises());
    });
    std::string text = "\n";
    for (const Summary* row : std::span(rows).first(std::min(rows.size(), most_rows))) {
        const bool ignored = !merged.counts(*row) && row->basis == Basis::time;
        const std::string verdict = ignored ? "takes no steps, and is not counted"
                                            : describe_verdict(*row, Advice::left_out);
        text += wrap("  ", process_name(*row, style) + ": " + style.safe(verdict), style.width);
    }
    if (rows.size() > most_rows) {
        text += "  ... and " + count_of(rows.size() - most_rows, "more process", "more processes") +
                '\n';
    }
    return text;
}

/// `1. mon (stepper.c:19) via VecDuplicate: +2.93 KiB a step, in 6 stacks`. Lines break between its
/// clauses, so that a search of the output finds each whole.
std::string headline(const std::string& label, const Cause& cause,
                     std::span<const Summary> processes, const Style& style) {
    const std::size_t room = room_after(label + ":", style);
    const std::string place = makes_several_calls(cause)
                                  ? describe_place(cause.stack.cause_place(), style, room)
                                  : describe_cause(cause.stack, style, room);
    std::string text = label + style.paint(Tone::heading, place) + ':';
    std::size_t column = label.size() + columns_of(place) + 1;
    const std::vector<std::string> clauses = describe_rate(cause, processes);
    for (const std::string& words : clauses) {
        const std::string clause = clip_middle(style.safe(words), room_after(label + ",", style)) +
                                   (&words == &clauses.back() ? "" : ",");
        const bool fits = column + 1 + columns_of(clause) <= style.width;
        text += (fits ? " " : '\n' + std::string(label.size(), ' ')) + clause;
        column = (fits ? column + 1 : label.size()) + columns_of(clause);
    }
    return text + '\n';
}

Tone tone_of(const Summary& process) {
    if (process.is_all_steady()) {
        return Tone::good;
    }
    return process.verdict == Verdict::growing ? Tone::bad : Tone::warning;
}

}  // namespace

std::string describe_marked_cause(const analysis::CallStack& stack, profile::MemoryKind kind,
                                  const Style& style, std::size_t width) {
    const std::string mark =
        kind == profile::MemoryKind::heap ? "" : fmt::format("[{}] ", name_of(kind));
    return mark + describe_cause(stack, style, width - mark.size());
}

std::vector<std::string> describe_remarks(const Cause& cause, const Summary& process,
                                          const Style& style) {
    std::vector<std::string> remarks = describe_routes(cause, process);
    for (std::string& remark : remarks) {
        remark = style.safe(remark);
    }
    if (cause.ages) {
        remarks.push_back(describe_ages(*cause.ages, process));
    }
    if (cause.pattern == Pattern::transfer) {
        remarks.push_back(cause.source ? "as much is freed from " +
                                             describe_cause(*cause.source, style, style.width)
                                       : "as much is freed from other sites");
    } else if (cause.pattern == Pattern::replacement) {
        remarks.push_back("as many older, unrecorded blocks like these are freed, so the " +
                          std::string(cause.kind == profile::MemoryKind::heap ? "heap" : "sum") +
                          " stays level");
    } else if (cause.contested) {
        remarks.emplace_back(
            "a site below rises alike, and only one of them is made up for by frees");
    }
    if (cause.may_be_free_list && cause.pattern == Pattern::undecided) {
        remarks.emplace_back(
            "Python's own free lists and caches gain small objects like these, up to some "
            "thousands");
    }
    if (cause.kind == profile::MemoryKind::stack && cause.pattern <= Pattern::undecided) {
        remarks.emplace_back(
            "a thread that is never joined or detached keeps its stack, as does one that never "
            "ends; only the touched part of a stack is resident");
    }
    if (cause.leads_managed_heap && cause.pattern <= Pattern::undecided) {
        remarks.push_back(describe_managed_heap(cause.managed_heap));
    }
    if (cause.may_be_cut) {
        remarks.emplace_back(
            "the stack ends before it reaches your code; record with a larger --depth");
    }
    return remarks;
}

std::string describe_rising_cause(std::size_t number, const Cause& cause,
                                  std::span<const Summary> processes, const Style& style) {
    const std::string label = fmt::format("{:>2}. ", number);
    const std::string indent(label.size(), ' ');
    std::string text = headline(label, cause, processes, style) +
                       describe_callers(cause.stack, cause.stack.cause, style, indent.size() + 2) +
                       wrap(indent, describe_pattern(cause, processes[cause.process]), style.width);
    const std::string trend = trend_line(cause.trend);
    text += joined(indent + style.paint(Tone::curve, trend) + ' ', indent.size() + trend.size() + 1,
                   "to " + describe_last_size(cause), style);
    for (const std::string& remark : describe_remarks(cause, processes[cause.process], style)) {
        text += wrap(indent, remark, style.width);
    }
    for (const std::string& line : describe_held_by(cause, style)) {
        text += wrap_clauses(indent, line, style.width);
    }
    return text;
}

std::string growth_section(const MergedGrowth& merged, const Style& style) {
    const Summary& lead = merged.lead();
    const bool several = merged.processes().size() > 1;
    std::string verdict = style.safe(describe_verdict(lead, Advice::left_out));
    if (several && !lead.is_all_steady()) {
        verdict += ", in " + process_name(lead, style);
    }
    std::string text = wrap("Verdict: ", verdict, style.width);
    text.pop_back();
    text = style.paint(tone_of(lead), text) + '\n';
    text += lead.is_filtered ? wrap("Ignored: ", describe_ignored(merged), style.width) : "";
    text += (several ? process_table(merged, style) : "") + cause_list(merged, style);
    if (const std::string resident = resident_growth_section(merged, style); !resident.empty()) {
        text += '\n' + resident;
    }
    const std::vector<std::string> notes = growth_footnotes(lead);
    text += (notes.empty() ? "" : "\n") + missing_holders_line(merged, style);
    for (const std::string& note : notes) {
        text += style.paragraph(note);
    }
    if (const growth::StepFunction* function = merged.step_function()) {
        // It is never wrapped or clipped, so that it can be pasted.
        text += wrap("", describe_step_function(*function), style.width) + "  " +
                snapshot_option(*function) + '\n';
    }
    return text;
}

}  // namespace heapscope::report
