#include "heapscope/report/inspections/resident_text.h"

#include <fmt/format.h>

#include <algorithm>

#include "heapscope/report/inspections/resident_words.h"
#include "heapscope/report/stacks.h"
#include "heapscope/report/table.h"

namespace heapscope::report {
namespace {

using analysis::Residency;
using profile::SiteUse;

std::string paragraphs(const std::vector<std::string>& sentences, const Style& style,
                       std::string_view bullet = "") {
    std::string out;
    for (const std::string& sentence : sentences) {
        out += wrap(bullet, style.safe(sentence), style.width);
    }
    return out;
}

std::string draw_parts(const Residency& process, const Style& style) {
    const std::vector<ResidentPart> parts = resident_parts(process);
    Table table({"resident", "share"}, "part");
    for (const ResidentPart& part : parts) {
        const std::string name = fmt::format("{}{}", part.is_detail ? "  " : "", part.name);
        table.add(
            {format_size(part.bytes),
             part.is_detail ? "" : format_percent(part.bytes, process.resident_bytes.value_or(0))},
            fmt::format("{:<14}{}", name, style.safe(part.meaning)), style);
    }
    return parts.empty() ? "" : table.draw(style);
}

std::string draw_sites(const Residency& process, const Style& style) {
    if (process.sites.empty()) {
        return "";
    }
    Table table({"asked", "resident", "pinned"}, "line");
    for (const analysis::ListedLine& site : process.sites) {
        const std::int64_t pinned = site.use[SiteUse::pinned_bytes];
        table.add(
            {format_size(site.use[SiteUse::bytes]),
             process.inspection ? format_size(site.use[SiteUse::resident_bytes]) : "",
             pinned == 0 ? "" : format_size(pinned)},
            [&](const std::string& figures) {
                const std::string start = fmt::format("{}[{}] ", figures, describe_site_kind(site));
                return start + describe_cause(site.stack, style, room_after(start, style)) + "\n" +
                       describe_callers(site.stack, site.stack.cause, style, figures.size() + 2);
            });
    }
    if (process.unlisted_sites == 0) {
        return table.draw(style);
    }
    const SiteUse shown = process.inspection ? SiteUse::resident_bytes : SiteUse::bytes;
    return table.draw(style) +
           wrap("",
                fmt::format("... and {}, with {} {}", count_of(process.unlisted_sites, "more line"),
                            format_size(process.unlisted[shown]),
                            process.inspection ? "resident" : "asked for"),
                style.width);
}

std::string heading_of(const Residency& process, const Style& style) {
    return style.heading("Resident size of " +
                         style.safe(describe_process(process.process, process.path))) +
           style.paragraph(describe_resident_size(process));
}

std::string describe_in_full(const Residency& process, const Style& style) {
    std::string out;
    for (const std::string& block :
         {draw_parts(process, style), paragraphs(explain_allocator(process), style, "- "),
          draw_sites(process, style), paragraphs(resident_footnotes(process), style)}) {
        out += block.empty() || out.empty() ? block : "\n" + block;
    }
    return heading_of(process, style) + "\n" + out;
}

std::string draw_processes(std::span<const Residency> processes, const Style& style) {
    std::vector<const Residency*> order;
    for (const Residency& process : processes) {
        order.push_back(&process);
    }
    std::ranges::stable_sort(order, std::greater(), &Residency::weight);
    order.resize(std::min(order.size(), most_process_rows));
    const auto size = [](const Residency::Bytes& bytes) {
        return bytes ? format_size(*bytes) : "";
    };
    Table table({"program", "heap", "allocator", "mappings", "stacks"}, "process");
    for (const Residency* process : order) {
        table.add({process->program_bytes ? size(process->program_bytes) : "-", size(process->heap),
                   size(process->allocator_bytes), size(process->mappings), size(process->stacks)},
                  style.safe(describe_process(process->process, process->path)), style);
    }
    const std::size_t more = processes.size() - order.size();
    return style.heading(fmt::format("Resident sizes of {} processes, without the profiler",
                                     processes.size())) +
           table.draw(style) + (more == 0 ? "" : fmt::format("... and {} more\n", more)) +
           style.paragraph(
               "Pages that processes share count in each, so the rows do not add up. The "
               "first follows in full; --pid or --rank chooses another.");
}

}  // namespace

const Residency& largest_of(std::span<const Residency> processes) {
    return *std::ranges::max_element(processes, {}, &Residency::weight);
}

std::string resident_section(std::span<const Residency> processes, const Style& style) {
    return (processes.size() > 1 ? draw_processes(processes, style) + "\n" : "") +
           describe_in_full(largest_of(processes), style);
}

std::string brief_resident_section(std::span<const Residency> processes, const Style& style) {
    const Residency& largest = largest_of(processes);
    if (largest.inspection) {
        return resident_section(processes, style);
    }
    return largest.program_bytes
               ? heading_of(largest, style) + style.paragraph(resident_footnotes(largest).back())
               : "";
}

}  // namespace heapscope::report
