#include "heapscope/report/overview.h"

#include <fmt/format.h>

#include <algorithm>

#include "heapscope/report/growth/holders.h"
#include "heapscope/report/growth/resident.h"
#include "heapscope/report/growth/text.h"
#include "heapscope/report/growth/words.h"
#include "heapscope/report/inspections/resident_json.h"
#include "heapscope/report/inspections/resident_text.h"
#include "heapscope/report/ranking.h"
#include "heapscope/report/stacks.h"
#include "heapscope/report/summary.h"

namespace heapscope::report {
namespace {

using analysis::Overview;

RankingView stacks_view(const analysis::StackTable& table, const Overview& overview,
                        const analysis::RankingQuery& query, const OverviewLayout& layout) {
    return {table, query, layout.style, layout.stacks, overview.has().block_counts};
}

std::string describe_largest(std::string title, const analysis::StackTable& table,
                             const Overview& overview, const OverviewLayout& layout) {
    const analysis::RankingQuery query{.grouping = analysis::Grouping::stack,
                                       .from_cause = true,
                                       .by_short_names = true,
                                       .callers = layout.style.callers};
    const analysis::Ranking ranking = analysis::rank(table, query);
    if (ranking.rows.empty() || layout.stacks == 0) {
        return "";
    }
    if (const std::int64_t ignored = ranking.left_out_bytes(); ignored != 0) {
        title += ", without " + format_size(ignored) + " that is ignored";
    }
    return layout.style.heading(layout.style.safe(title)) +
           draw_stacks(stacks_view(table, overview, query, layout), ranking);
}

}  // namespace

std::string growth_line(const growth::MergedGrowth& growth, const Style& style) {
    const growth::Summary& lead = growth.lead();
    std::string text = describe_verdict(lead);
    if (growth.processes().size() > 1 && !lead.is_all_steady()) {
        const auto alike = std::count_if(growth.processes().begin(), growth.processes().end(),
                                         [&](const growth::Summary& other) {
                                             return growth.counts(other) &&
                                                    other.verdict == lead.verdict &&
                                                    !other.is_all_steady();
                                         });
        text = fmt::format("{} is {}{}", describe_process(lead.process, lead.path), text,
                           alike > 1 ? fmt::format("; {} in all are {}", alike,
                                                   lead.verdict == growth::Verdict::steady
                                                       ? "like it"
                                                       : growth::verdict_name(lead.verdict))
                                     : "");
    }
    std::string line = summary_line("Growth", text, style);
    line.pop_back();
    return (lead.verdict == growth::Verdict::growing ? style.paint(Tone::bad, line) : line) + "\n" +
           (lead.is_filtered ? summary_line("Ignored", describe_ignored(growth), style) : "");
}

std::string describe_rising_causes(const growth::MergedGrowth& growth, const Style& style) {
    const bool by_step = growth.lead().basis == growth::Basis::steps;
    std::string out;
    std::size_t number = 0;
    for (const growth::Cause* cause : growth.first_causes()) {
        if (by_step ? cause->pattern <= growth::Pattern::replacement
                    : growth::is_growing(cause->pattern) && number == 0) {
            out += describe_rising_cause(++number, *cause, growth.processes(), style);
        }
    }
    out += missing_holders_line(growth, style) + resident_growth_section(growth, style);
    if (out.empty()) {
        return out;
    }
    return style.heading(fmt::format("What grows in the {} seen (`heapscope growth` has more)",
                                     by_step ? "steps" : "time")) +
           out;
}

std::string describe_peak_stacks(const Overview& overview, const OverviewLayout& layout) {
    const bool is_alone = overview.processes().size() == 1;
    const auto& moment = overview.stacks_moment();
    std::string when =
        is_alone && moment ? describe_moment(*moment) : "each process's peak, added up";
    if (is_alone && moment && !moment->is_peak) {
        when += ", the highest that has stacks";
    }
    std::string out =
        describe_largest("Largest stacks at " + when, overview.stacks(), overview, layout);
    for (std::size_t i = 0; i < analysis::kinds_outside_heap.size(); ++i) {
        const std::string section =
            describe_largest(fmt::format("{}, outside the heap, at {}",
                                         kind_title(analysis::kinds_outside_heap.at(i)),
                                         is_alone ? "their highest saved state"
                                                  : "each process's highest saved state, added up"),
                             overview.outside_heap().at(i), overview, layout);
        out += section.empty() || out.empty() ? section : "\n" + section;
    }
    return out;
}

std::string describe_residency(const Overview& overview, const OverviewLayout& layout) {
    Style style = layout.style;
    style.callers = 0;
    return brief_resident_section(overview.residencies(), style);
}

void write_overview_fields(JsonWriter& json, const Overview& overview,
                           const OverviewLayout& layout) {
    const analysis::RankingQuery query{.grouping = analysis::Grouping::stack};
    const analysis::Ranking ranking = analysis::rank(overview.stacks(), query);
    write_rows(json.key("stacks"), stacks_view(overview.stacks(), overview, query, layout),
               ranking.rows);
    json.field("ignored_bytes", ranking.left_out_bytes());
    const bool has_mappings =
        std::ranges::any_of(overview.processes(),
                            [](const analysis::Summary& summary) { return summary.has.mappings; });
    for (std::size_t i = 0; i < analysis::kinds_outside_heap.size(); ++i) {
        const analysis::StackTable& table = overview.outside_heap().at(i);
        RankingView view = stacks_view(table, overview, query, layout);
        view.kind = analysis::kinds_outside_heap.at(i);
        if (json.key(kind_key(view.kind)); has_mappings) {
            write_rows(json, view, analysis::rank(table, query).rows);
        } else {
            json.null();
        }
    }
    write_resident(json.key("resident"), overview.residencies());
    write_comparison_fields(json, overview);
}

}  // namespace heapscope::report
