#include "heapscope/report/html/answer.h"

#include <fmt/format.h>

#include "heapscope/analysis/code/callers.h"
#include "heapscope/analysis/ranking.h"
#include "heapscope/report/growth.h"
#include "heapscope/report/html/writing.h"

namespace heapscope::report::html {
namespace {

using profile::Counter;

constexpr std::size_t most_largest = 5;

class AnswerWriter {
public:
    AnswerWriter(std::size_t callers, std::vector<SourceLine>& lines)
        : callers_(callers), lines_(lines) {}

    std::string write(const growth::MergedGrowth& growth, const analysis::StackTable& at_peak) && {
        json_.begin_object();
        write_growth(growth);
        write_largest(at_peak);
        return json_.end().take();
    }

private:
    void write_cause_fields(const analysis::CallStack& stack) {
        const analysis::Place& place = stack.cause_place();
        if (place.role != analysis::Role::runtime) {
            lines_.push_back({place.file, place.line});
        }
        write_place(json_.key("place"), place);
        json_.text_or_null("via", plain(via_of(stack))).key("callers").begin_array();
        for (const std::size_t level : shown_callers(stack, stack.cause, callers_).levels) {
            write_place(json_, stack.places[level]);
        }
        json_.end();
    }

    void write_growth(const growth::MergedGrowth& growth) {
        const growth::Summary& lead = growth.lead();
        json_.field("verdict", growth::verdict_name(lead.verdict))
            .field("verdictText", plain(describe_verdict(lead)))
            .field("lead", &lead - growth.processes().data())
            .field("series", known_if(lead.basis == growth::Basis::steps, plain(lead.series)))
            .field("ignored", known_if(lead.is_filtered, describe_ignored(growth)))
            .field("growingCauses", growth.growing_causes().size());
        json_.key("growing").begin_array();
        for (const growth::Cause* cause : growth.first_causes()) {
            if (cause->pattern <= growth::Pattern::undecided) {
                json_.begin_object();
                write_cause_fields(cause->stack);
                write_column(json_, "trend", cause->trend, [](double value) { return value; });
                const std::vector<std::string> rate = describe_rate(*cause, growth.processes());
                json_.field("rate", plain(fmt::format("{}", fmt::join(rate, ", "))))
                    .field("pattern", describe_pattern(*cause, growth.processes()[cause->process]))
                    .field("bytes", cause->last_bytes)
                    .field("process", cause->process)
                    .end();
            }
        }
        json_.end();
    }

    void write_largest(const analysis::StackTable& table) {
        const analysis::Ranking ranking =
            analysis::rank(table, {.grouping = analysis::Grouping::cause});
        json_.field("stackBytes", ranking.total[Counter::live_bytes]).key("largest").begin_array();
        for (std::size_t i = 0; i < std::min(most_largest, ranking.rows.size()); ++i) {
            const analysis::Row& row = ranking.rows[i];
            if (row.flat[Counter::live_bytes] > 0) {
                json_.begin_object();
                write_cause_fields(table.call_stack(row.stack));
                json_.field("bytes", row.flat[Counter::live_bytes]).end();
            }
        }
        json_.end();
    }

    std::size_t callers_;
    std::vector<SourceLine>& lines_;
    JsonWriter json_;
};

}  // namespace

Answer::Answer(const growth::MergedGrowth& growth, const analysis::StackTable& at_peak,
               std::size_t callers) {
    json = AnswerWriter(callers, lines).write(growth, at_peak);
}

}  // namespace heapscope::report::html
