#include "heapscope/report/overview.h"

#include <fmt/format.h>

#include <algorithm>

#include "heapscope/report/growth.h"
#include "heapscope/report/ranking.h"
#include "heapscope/report/stacks.h"
#include "heapscope/report/summary.h"

namespace heapscope::report {
namespace {

using analysis::Overview;

RankingView stacks_view(const Overview& overview, const analysis::RankingQuery& query,
                        const OverviewLayout& layout) {
    return {overview.stacks(), query, layout.style, layout.stacks, overview.has().block_counts};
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
    out += resident_growth_section(growth, style);
    if (out.empty()) {
        return out;
    }
    return style.heading(fmt::format("What grows in the {} seen (`heapscope growth` has more)",
                                     by_step ? "steps" : "time")) +
           out;
}

std::string describe_peak_stacks(const Overview& overview, const OverviewLayout& layout) {
    const analysis::RankingQuery query{.grouping = analysis::Grouping::stack,
                                       .from_cause = true,
                                       .by_short_names = true,
                                       .callers = layout.style.callers};
    const analysis::Ranking ranking = analysis::rank(overview.stacks(), query);
    if (ranking.rows.empty() || layout.stacks == 0) {
        return "";
    }
    const auto& moment = overview.stacks_moment();
    std::string when = overview.processes().size() == 1 && moment ? describe_moment(*moment)
                                                                  : "each process's peak, added up";
    if (overview.processes().size() == 1 && moment && !moment->is_peak) {
        when += ", the highest that has stacks";
    }
    if (const std::int64_t ignored = ranking.left_out_bytes(); ignored != 0) {
        when += ", without " + format_size(ignored) + " that is ignored";
    }
    return layout.style.heading("Largest stacks at " + layout.style.safe(when)) +
           draw_stacks(stacks_view(overview, query, layout), ranking);
}

void write_overview_fields(JsonWriter& json, const Overview& overview,
                           const OverviewLayout& layout) {
    const analysis::RankingQuery query{.grouping = analysis::Grouping::stack};
    const analysis::Ranking ranking = analysis::rank(overview.stacks(), query);
    write_rows(json.key("stacks"), stacks_view(overview, query, layout), ranking.rows);
    json.field("ignored_bytes", ranking.left_out_bytes());
    write_comparison_fields(json, overview);
}

}  // namespace heapscope::report
