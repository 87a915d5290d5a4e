#include "heapscope/report/html/answer.h"

#include "heapscope/analysis/callers.h"
#include "heapscope/analysis/ranking.h"
#include "heapscope/analysis/runtime_code.h"
#include "heapscope/report/growth.h"
#include "heapscope/report/html/writing.h"

namespace heapscope::report::html {
namespace {

using analysis::Place;
using profile::Counter;

constexpr std::size_t most_callers = 3;
constexpr std::size_t most_largest = 5;

void write_stack_fields(JsonWriter& json, const analysis::CallStack& stack,
                        std::vector<SourceLine>& lines) {
    if (!analysis::is_runtime_code(stack.site())) {
        lines.push_back({stack.site().file, stack.site().line});
    }
    write_place(json.key("place"), stack.site());
    json.key("callers").begin_array();
    const std::vector<std::size_t> callers = analysis::telling_callers(stack);
    for (std::size_t i = 0; i < std::min(callers.size(), most_callers); ++i) {
        write_place(json, stack.places[callers[i]]);
    }
    json.end();
}

void write_growth(JsonWriter& json, const growth::MergedGrowth& growth,
                  std::vector<SourceLine>& lines) {
    const growth::Summary& lead = growth.lead();
    json.field("verdict", growth::verdict_name(lead.verdict))
        .field("verdictText", plain(describe_verdict(lead)))
        .field("lead", &lead - growth.processes().data())
        .field("series", known_if(lead.basis == growth::Basis::steps, plain(lead.series)))
        .field("growingSites", growth.total(&growth::Summary::growing_sites));
    json.key("growing").begin_array();
    for (const growth::Site& site : growth.sites()) {
        if (site.pattern <= growth::Pattern::undecided) {
            write_stack_fields(json.begin_object(), site.stack, lines);
            write_column(json, "trend", site.trend, [](double value) { return value; });
            json.field("text", describe_growth(site, growth.processes()[site.process]))
                .field("bytes", site.last_bytes)
                .field("process", site.process)
                .end();
        }
    }
    json.end();
}

void write_largest(JsonWriter& json, const analysis::StackTable& table,
                   std::vector<SourceLine>& lines) {
    const analysis::Ranking ranking = analysis::rank(table, {.grouping = analysis::Grouping::line});
    json.field("stackBytes", ranking.total[Counter::live_bytes]).key("largest").begin_array();
    for (std::size_t i = 0; i < std::min(most_largest, ranking.rows.size()); ++i) {
        const analysis::Row& row = ranking.rows[i];
        if (row.flat[Counter::live_bytes] > 0) {
            write_stack_fields(json.begin_object(), table.stack_of(table.entries()[row.entry]),
                               lines);
            json.field("bytes", row.flat[Counter::live_bytes]).end();
        }
    }
    json.end();
}

}  // namespace

Answer::Answer(const growth::MergedGrowth& growth, const analysis::StackTable& at_peak) {
    JsonWriter writer;
    writer.begin_object();
    write_growth(writer, growth, lines);
    write_largest(writer, at_peak, lines);
    json = writer.end().take();
}

}  // namespace heapscope::report::html
