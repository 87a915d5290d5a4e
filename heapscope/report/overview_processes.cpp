// The parts of `report` that set processes side by side.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "heapscope/report/overview.h"
#include "heapscope/report/selection.h"
#include "heapscope/report/stacks.h"
#include "heapscope/report/summary.h"
#include "heapscope/report/table.h"

namespace heapscope::report {
namespace {

using analysis::Overview;
using analysis::Spread;
using analysis::Summary;

std::string name_of(const Summary& summary) {
    return describe_process(summary.process, summary.path);
}

std::string count_processes(std::size_t count) {
    return count_of(count, "process", "processes");
}

template <typename Test>
std::size_t count_where(const Overview& overview, Test test) {
    return std::count_if(overview.processes().begin(), overview.processes().end(), test);
}

/// Release 1.0.0 did not measure the profiler's share.
bool includes_profiler(const Summary& summary) {
    return summary.most_resident && !summary.resident_peak;
}

std::string resident_cell(const Summary& summary) {
    if (summary.resident_peak) {
        return format_size(*summary.resident_peak);
    }
    return summary.most_resident
               ? format_size(summary.most_resident->gauges[profile::Gauge::resident_bytes])
               : "";
}

std::string process_table(const Overview& overview, const Style& style) {
    Table table({"rank", "pid", "peak", "final", "inherited", "resident"}, "command");
    for (const Summary& summary : overview.processes()) {
        const profile::Process& process = summary.process;
        const auto number = [](std::optional<std::int64_t> value) {
            return value ? std::to_string(*value) : "";
        };
        const auto size = [&](std::optional<std::int64_t> bytes) {
            return bytes && summary.recorded ? format_size(*bytes) : "-";
        };
        const std::int64_t inherited = summary.last ? summary.last->state.inherited_bytes : 0;
        const std::string_view ending = ending_of(summary);
        const std::string command = process.pid ? describe_command(process) : name_of(summary);
        table.add({number(process.rank), number(process.pid), size(summary.peak_bytes()),
                   size(summary.final_bytes()), inherited == 0 ? "" : format_size(inherited),
                   resident_cell(summary)},
                  (ending == "exited" || ending == "ended" ? "" : fmt::format("[{}] ", ending)) +
                      style.safe(command),
                  style);
    }
    return table.draw(style);
}

std::string table_notes(const Overview& overview) {
    std::string text = overview.processes().front().process.measures == "pages"
                           ? "Sizes are mapped pages."
                           : "Sizes are requested bytes.";
    const auto note_if_any = [&](std::string_view note, auto test) {
        text.append(count_where(overview, test) > 0 ? note : "");
    };
    note_if_any(" Blocks inherited through fork count only in the process that allocated them.",
                [](const Summary& s) { return s.last && s.last->state.inherited_bytes != 0; });
    note_if_any(" Blocks from before the attach are not counted, and their size is unknown.",
                [](const Summary& s) { return !s.has.whole_heap; });
    note_if_any(" Resident is the process at its largest, without the profiler's share.",
                [](const Summary& s) { return s.resident_peak.has_value(); });
    note_if_any(
        " Resident is the whole process at its largest, the profiler included.",
        [](const Summary& s) { return includes_profiler(s) && s.process.engine == "native"; });
    note_if_any(
        " Resident is the whole process at its largest, Valgrind included.",
        [](const Summary& s) { return includes_profiler(s) && s.process.engine != "native"; });
    note_if_any(" A process without figures never recorded.",
                [](const Summary& s) { return !s.recorded; });
    const std::string limits = describe_limits(overview.has());
    return limits.empty() ? text : text + " " + limits;
}

std::string spread_text(const Spread& spread) {
    return fmt::format("minimum {}, mean {}, maximum {}", format_size(spread.least),
                       format_size(spread.rounded_mean()), format_size(spread.most));
}

/// Where the processes are compared: at their last common step, or failing that at their peaks.
struct Comparison {
    Spread spread;
    std::optional<std::size_t> step;
};

Comparison comparison_of(const Overview& overview) {
    const analysis::StepSpreads* steps = overview.steps();
    if (steps == nullptr || steps->processes() < 2) {
        return {overview.rank_peaks()};
    }
    return {steps->steps[steps->last_common_step()], steps->last_common_step()};
}

std::string comparison_lines(const Overview& overview, const Style& style) {
    std::string out;
    if (const Spread peaks = overview.rank_peaks(); peaks.count > 1) {
        out += summary_line(
            "Peaks", fmt::format("{} over {} ranks", spread_text(peaks), peaks.count), style);
    }
    const auto [spread, step] = comparison_of(overview);
    if (step) {
        const bool is_last = *step + 1 == overview.steps()->steps.size();
        out += summary_line(
            fmt::format("Step {}", *step),
            spread_text(spread) + (is_last ? "" : " (the last step that all reached)"), style);
    }
    if (const auto outlier = analysis::outlier_of(spread)) {
        const std::int64_t excess = outlier->bytes - std::llround(outlier->mean_of_others);
        out +=
            summary_line("Outlier",
                         fmt::format("{}, {} {} the mean of the others at {}",
                                     name_of(overview.processes()[outlier->process]),
                                     format_size(std::abs(excess)), excess < 0 ? "below" : "above",
                                     step ? fmt::format("step {}", *step) : "its peak"),
                         style);
    } else if (spread.count > 1) {
        out += summary_line("Outlier", "none: all are equal", style);
    }
    return out;
}

std::string warning_lines(const Overview& overview, const Style& style) {
    std::string out;
    std::set<std::string_view> codes;
    for (const Summary& summary : overview.processes()) {
        for (const profile::Note& note : summary.notes) {
            if (codes.insert(note.code).second) {
                const std::size_t alike = count_where(overview, [&](const Summary& other) {
                    return std::any_of(
                        other.notes.begin(), other.notes.end(),
                        [&](const profile::Note& own) { return own.code == note.code; });
                });
                out += summary_line(
                    "Warning",
                    fmt::format("{}{}: {}", name_of(summary),
                                alike > 1 ? fmt::format(" and {} more", alike - 1) : "",
                                note.message),
                    style);
            }
        }
    }
    return out;
}

void write_steps(JsonWriter& json, const analysis::StepSpreads& spreads) {
    std::size_t step = 0;
    for (const Spread& spread : spreads.steps) {
        json.begin_object()
            .field("step", step++)
            .field("processes", spread.count)
            .field("min_bytes", spread.least)
            .field("mean_bytes", spread.mean())
            .field("max_bytes", spread.most)
            .end();
    }
}

}  // namespace

std::string describe_processes(const Overview& overview, const Style& style) {
    if (overview.processes().size() == 1) {
        return describe_summary(overview.processes().front(), style);
    }
    const std::size_t incomplete =
        count_where(overview, [](const Summary& summary) { return !summary.complete; });
    const std::string title =
        count_processes(overview.processes().size()) +
        (incomplete == 0
             ? ""
             : fmt::format(", {} INCOMPLETE: killed, still running or cut off", incomplete));
    const std::string findings = comparison_lines(overview, style) + warning_lines(overview, style);
    const auto thread = overview.processes().front().only_thread;
    return style.heading(title) +
           (thread ? wrap("", describe_thread_filter(*thread), style.width) : "") +
           process_table(overview, style) + wrap("", table_notes(overview), style.width) + "\n" +
           findings;
}

std::string draw_overview_graph(const Overview& overview, const OverviewLayout& layout) {
    if (count_where(overview, [](const Summary& summary) { return summary.recorded; }) == 0) {
        return "";
    }
    Overview::Graph graph = overview.graph();
    if (graph.process) {
        graph.plot.subject += ": " + name_of(overview.processes()[*graph.process]);
    } else if (graph.processes > 1) {
        graph.plot.subject +=
            graph.plot.axis == analysis::Axis::step
                ? ": " + count_processes(graph.processes) + ", lined up by step"
                : ": the snapshots of " + count_processes(graph.processes) + ", added up";
    }
    return draw_graph(graph.plot, layout.style, layout.height);
}

std::string draw_resident_graph(const Overview& overview, const OverviewLayout& layout) {
    Overview::Graph graph = overview.resident_graph();
    if (graph.plot.layers.empty()) {
        return "";
    }
    const std::vector<analysis::PlotPoint>& points = graph.plot.layers.front().points;
    // A few rows cannot show a slow rise, so give the first and last size. By time that would be
    // useless, as they are those of start-up and exit.
    if (graph.plot.axis == analysis::Axis::step) {
        graph.plot.subject += fmt::format(": from {} to {}", format_size(points.front().bytes),
                                          format_size(points.back().bytes));
    }
    if (graph.process) {
        graph.plot.subject += ", in " + name_of(overview.processes()[*graph.process]);
    }
    return draw_graph(graph.plot, layout.style, std::max<std::size_t>(layout.height / 2, 2));
}

void write_comparison_fields(JsonWriter& json, const Overview& overview) {
    const auto [spread, step] = comparison_of(overview);
    json.text_or_null("series", step ? overview.steps()->series : "").key("steps").begin_array();
    if (step) {
        write_steps(json, *overview.steps());
    }
    json.end().key("outlier");
    const auto outlier = analysis::outlier_of(spread);
    if (!outlier) {
        json.null();
        return;
    }
    const profile::Process& process = overview.processes()[outlier->process].process;
    json.begin_object()
        .field("pid", process.pid)
        .field("rank", process.rank)
        .field("step", step)
        .field("bytes", outlier->bytes)
        .field("mean_bytes_of_others", outlier->mean_of_others)
        .end();
}

}  // namespace heapscope::report
