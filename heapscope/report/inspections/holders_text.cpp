#include "heapscope/report/inspections/holders_text.h"

#include <fmt/format.h>

#include <algorithm>

#include "heapscope/report/inspections/holder.h"
#include "heapscope/report/inspections/occasion.h"
#include "heapscope/report/stacks.h"
#include "heapscope/report/table.h"

namespace heapscope::report {
namespace {

using analysis::ChosenScan;
using analysis::HeldLine;
using analysis::HeldLines;
using analysis::Holder;
using profile::RootTotal;
using profile::ScanTotal;
using profile::SiteUse;

constexpr std::size_t most_holders = 3;
/// A holder with under a hundredth of its line's bytes is not listed.
constexpr std::int64_t least_holder_divisor = 100;
/// A root that holds over a tenth of all bytes is listed, even if it shares most of them.
constexpr std::int64_t large_root_divisor = 10;
constexpr std::size_t most_steps = 6;

std::string footnotes(const std::vector<std::string>& notes, const Style& style) {
    std::string out = notes.empty() ? "" : "\n";
    for (const std::string& note : notes) {
        out += style.paragraph(note);
    }
    return out;
}

/// A last cell that runs over as many lines as it needs. `text` is printable.
Table::Tail wrapped(std::string text, const Style& style, std::size_t indent = 0) {
    return [text = std::move(text), width = style.width, indent](const std::string& figures) {
        return wrap_clauses(figures + std::string(indent, ' '), text, width);
    };
}

void add_unseen(std::vector<std::string>& notes, const format::ScanTotals& unseen) {
    std::vector<std::string> parts;
    if (const std::int64_t bytes = unseen[ScanTotal::unread_bytes]; bytes > 0) {
        parts.push_back(format_size(bytes) + " of protected, shared or device memory");
    }
    if (const std::int64_t threads = unseen[ScanTotal::threads_without_registers]; threads > 0) {
        parts.push_back("the registers of " + format_count(threads, "thread"));
    }
    if (!parts.empty()) {
        notes.push_back(fmt::format("The scan could not read {}, so \"lost\" may be too high.",
                                    format_list(parts, "or")));
    }
}

constexpr std::string_view attach_note =
    "The blocks from before the attach are in none of these figures. They may have stale "
    "pointers, so a path through them can name the wrong variable.";

void add_scan_notes(std::vector<std::string>& notes, const ChosenScan& scan) {
    if (scan.is_attached) {
        notes.emplace_back(attach_note);
    }
    add_unseen(notes, scan.unseen);
    if (!scan.skipped_problem.empty()) {
        notes.push_back(fmt::format(
            "The last inspection before the program's teardown has no scan for pointers, as {}.",
            scan.skipped_problem));
    }
    std::ranges::move(inspection_footnotes(scan.inspection, scan.inspections),
                      std::back_inserter(notes));
}

std::string gain_cell(const std::optional<std::int64_t>& gain) {
    return gain.value_or(0) == 0 ? "" : format_size_change(gain.value_or(0));
}

void add_line(Table& table, const HeldLine& line, const HoldersLayout& layout) {
    const Style& style = layout.style;
    table.add({format_size(line.use[SiteUse::bytes]), gain_cell(line.gained_bytes)},
              [&](const std::string& figures) {
                  const std::string origin = describe_origin(line);
                  const std::string start =
                      figures + (origin.empty() ? "" : "[" + origin.substr(2) + "] ");
                  return start +
                         style.paint(Tone::heading,
                                     describe_cause(line.stack, style, room_after(start, style))) +
                         "\n" +
                         describe_callers(line.stack, line.stack.cause, style, figures.size() + 2);
              });
    const auto gainer = std::ranges::max_element(line.holders, {}, &Holder::gained_bytes);
    std::size_t unlisted = 0;
    std::int64_t unlisted_bytes = 0;
    for (std::size_t i = 0; i < line.holders.size(); ++i) {
        const Holder& holder = line.holders[i];
        const bool gained_most = &holder == &*gainer && holder.gained_bytes > 0;
        const bool is_minor =
            i >= most_holders ||
            (i > 0 && holder.bytes < line.use[SiteUse::bytes] / least_holder_divisor);
        if (!layout.shows_all && is_minor && !gained_most) {
            ++unlisted;
            unlisted_bytes += holder.bytes;
            continue;
        }
        // The figures of a sole holder are those of its line.
        const bool is_alone = line.holders.size() == 1;
        table.add({is_alone ? "" : format_size(holder.bytes),
                   is_alone ? "" : gain_cell(holder.gained_bytes)},
                  wrapped("held by " + describe_holder(holder, style,
                                                       layout.shows_all ? SIZE_MAX : most_steps),
                          style, 2));
    }
    if (unlisted > 0) {
        table.add({format_size(unlisted_bytes), ""},
                  wrapped("held by " + count_of(unlisted, "more root") + " (see --all)", style, 2));
    }
}

std::string draw_lines(std::span<const HeldLine> lines, const HoldersLayout& layout) {
    Table table({"bytes", "gained"}, "line");
    for (const HeldLine& line : lines) {
        add_line(table, line, layout);
    }
    return lines.empty() ? "" : table.draw(layout.style);
}

std::string describe_totals(const HeldLines& process) {
    const std::string occasion = describe_occasion(process.scan.inspection);
    if (!process.scan.problem.empty()) {
        return fmt::format("There was no scan for pointers at {}, as {}.", occasion,
                           process.scan.problem);
    }
    std::vector<std::string> parts;
    if (process.lost_bytes > 0) {
        parts.push_back(format_size(process.lost_bytes) + " is lost");
    }
    if (process.cycle_bytes > 0) {
        parts.push_back(format_size(process.cycle_bytes) + " is kept only by cycles");
    }
    if (process.maybe_lost_bytes > 0) {
        parts.push_back(format_size(process.maybe_lost_bytes) + " may be held or lost");
    }
    return fmt::format("{} at {}; {}.{}", format_size(process.bytes), occasion,
                       parts.empty() ? "none of it is lost" : format_list(parts, "and"),
                       process.scan.earlier
                           ? " Gains are since " + describe_occasion(*process.scan.earlier) + "."
                           : "");
}

std::string describe_in_full(const HeldLines& process, const HoldersLayout& layout) {
    const Style& style = layout.style;
    const ChosenScan& scan = process.scan;
    std::string out =
        style.heading("Holders in " + style.safe(describe_process(scan.process, scan.path))) +
        style.paragraph(describe_totals(process)) + (process.lines.empty() ? "" : "\n") +
        draw_lines(process.lines, layout);
    if (process.unlisted_lines > 0) {
        out += style.paragraph(fmt::format("... and {}, with {}",
                                           count_of(process.unlisted_lines, "more line"),
                                           format_size(process.unlisted_bytes)));
    }
    if (!process.gaining_lines.empty()) {
        out += "\n" + style.heading("Of those, these gained the most") +
               draw_lines(process.gaining_lines, layout);
    }
    std::vector<std::string> notes;
    if (process.only_thread) {
        notes.push_back(
            fmt::format("The lines are those of thread {} (--thread); any thread may hold them.",
                        *process.only_thread));
    }
    if (process.ignored_bytes > 0) {
        notes.push_back(fmt::format("--ignore leaves out {}.", format_size(process.ignored_bytes)));
    }
    if (process.maybe_lost_bytes > 0) {
        notes.emplace_back(
            "No variable can be named for what only memory from before the attach points to. To "
            "see all paths and leaks, start the program with `heapscope run --native "
            "--inspect=yes`.");
    }
    add_scan_notes(notes, scan);
    return out + footnotes(notes, style);
}

std::string draw_processes(std::span<const HeldLines* const> processes, const Style& style) {
    Table table({"bytes", "lost", "cycles", "maybe lost"}, "process");
    const std::size_t listed = std::min(processes.size(), most_process_rows);
    for (const HeldLines* process : processes.first(listed)) {
        const auto size = [&](std::int64_t bytes) {
            return process->scan.problem.empty() ? format_size(bytes) : "-";
        };
        table.add({size(process->bytes), size(process->lost_bytes), size(process->cycle_bytes),
                   process->scan.is_attached ? size(process->maybe_lost_bytes) : ""},
                  style.safe(describe_process(process->scan.process, process->scan.path)), style);
    }
    const std::size_t more = processes.size() - listed;
    return style.heading(fmt::format("Blocks of {} processes", processes.size())) +
           table.draw(style) + (more == 0 ? "" : fmt::format("... and {} more\n", more)) +
           style.paragraph("The first follows in full; --pid or --rank chooses another.") + "\n";
}

/// Two libraries may each have a variable of one name.
std::string describe_ranked(const analysis::Root& root, const Style& style) {
    const bool has_object =
        root.kind == profile::RootKind::global && !root.name.empty() && !root.place.object.empty();
    return describe_root(root, style) +
           (has_object ? " (" + describe_whereabouts(root.place, style) + ")" : "");
}

}  // namespace

std::string holders_section(std::span<const HeldLines> processes, const HoldersLayout& layout) {
    std::vector<const HeldLines*> order;
    for (const HeldLines& process : processes) {
        order.push_back(&process);
    }
    std::ranges::stable_sort(order, std::greater(), &HeldLines::bytes);
    return (order.size() > 1 ? draw_processes(order, layout.style) : "") +
           describe_in_full(*order.front(), layout);
}

std::string roots_section(const analysis::RootRanking& ranking, std::size_t most_rows,
                          const Style& style) {
    Table table({"only", "only%", "held", "blocks"}, "by");
    const auto add = [&](const format::RootTotals& totals, bool is_single, std::string text) {
        const std::int64_t sole = totals[RootTotal::sole_bytes];
        table.add({is_single ? format_size(sole) : "",
                   is_single ? format_percent(sole, ranking.bytes) : "",
                   format_size(totals[RootTotal::bytes]), format_count(totals[RootTotal::blocks])},
                  wrapped(std::move(text), style));
    };
    format::RootTotals unlisted;
    std::size_t unlisted_roots = 0;
    for (std::size_t i = 0; i < ranking.roots.size(); ++i) {
        if (const auto& [root, totals] = ranking.roots[i];
            i < most_rows || totals[RootTotal::bytes] > ranking.bytes / large_root_divisor) {
            add(totals, true, describe_ranked(root, style));
        } else {
            unlisted += totals;
            ++unlisted_roots;
        }
    }
    if (unlisted_roots > 0) {
        add(unlisted, false, "... " + count_of(unlisted_roots, "more root"));
    }
    for (const auto& [root, totals] : ranking.rest) {
        add(totals, false, describe_root(root, style));
    }

    std::vector<std::string> notes{
        "\"only\" is what no other root leads to. \"held\" adds the shared blocks to which this "
        "root has the most telling path. `heapscope holders` shows the lines and paths."};
    const bool is_alone = ranking.scans.size() == 1;
    if (is_alone) {
        add_scan_notes(notes, ranking.scans.front());
    } else {
        format::ScanTotals unseen;
        for (const ChosenScan& scan : ranking.scans) {
            unseen += scan.unseen;
        }
        if (std::ranges::any_of(ranking.scans, &ChosenScan::is_attached)) {
            notes.emplace_back(attach_note);
        }
        add_unseen(notes, unseen);
        notes.emplace_back("Blocks that were inherited through fork count in each process.");
    }
    const std::string when = is_alone
                                 ? "at " + describe_occasion(ranking.scans.front().inspection)
                                 : fmt::format("of {} processes, added up", ranking.scans.size());
    return style.heading(
               fmt::format("Roots {}: {}", style.safe(when), format_size(ranking.bytes))) +
           "\n" +
           (ranking.roots.empty() && ranking.rest.empty() ? "No block is live.\n"
                                                          : table.draw(style)) +
           footnotes(notes, style);
}

}  // namespace heapscope::report
