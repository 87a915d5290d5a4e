#include "heapscope/report/html/answer.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "heapscope/analysis/code/callers.h"
#include "heapscope/analysis/code/names.h"
#include "heapscope/analysis/growth/sites.h"
#include "heapscope/analysis/ranking.h"
#include "heapscope/report/growth/holders.h"
#include "heapscope/report/growth/resident.h"
#include "heapscope/report/growth/text.h"
#include "heapscope/report/growth/words.h"
#include "heapscope/report/html/writing.h"
#include "heapscope/report/inspections/resident_text.h"
#include "heapscope/report/inspections/resident_words.h"
#include "heapscope/report/ranking.h"

namespace heapscope::report::html {
namespace {

using profile::Counter;

constexpr std::size_t most_largest = 5;

analysis::Ranking rank_causes(const analysis::StackTable& table) {
    return analysis::rank(table, {.grouping = analysis::Grouping::cause});
}

class AnswerWriter {
public:
    AnswerWriter(std::size_t callers, const LargestProcesses& largest_processes, Answer& answer)
        : callers_(callers), largest_processes_(largest_processes), answer_(answer) {}

    std::string write(const growth::MergedGrowth& growth, const MemoryUse& memory) && {
        json_.begin_object();
        write_growth(growth);
        write_largest(memory.at_peak);
        write_outside_heap(memory.outside_heap);
        write_resident(memory.residencies);
        return json_.end().take();
    }

private:
    void write_place(const analysis::Place& place) {
        json_.begin_object()
            .field("name", plain(short_name_of(place)))
            .field("full", plain(place.function))
            .field("file", plain(place.file))
            .field("line", place.line)
            .field("library", plain(analysis::short_object_name(place.object)))
            .end();
    }

    void write_cause_fields(const analysis::CallStack& stack, bool with_via = true) {
        const analysis::Place& place = stack.cause_place();
        answer_.causes.insert(line_key(place));
        if (place.role != analysis::Role::runtime) {
            answer_.lines.push_back({place.file, place.line});
        }
        json_.key("place");
        write_place(place);
        const auto [levels, left_out] = shown_callers(stack, stack.cause, callers_);
        json_.text_or_null("via", with_via ? plain(via_of(stack)) : "")
            .key("callers")
            .begin_array();
        for (const std::size_t level : levels) {
            write_place(stack.places[level]);
        }
        json_.end().field("moreCallers", callers_ == 0 ? 0 : left_out);
    }

    void write_growth(const growth::MergedGrowth& growth) {
        const growth::Summary& lead = growth.lead();
        const growth::StepFunction* function = growth.step_function();
        write_verdict_fields(json_, lead);
        json_
            .field("residentGrowth",
                   resident_growth_section(
                       growth, {.width = 4000, .charset = Charset::utf8, .callers = callers_}))
            .field("lead", &lead - growth.processes().data())
            .field("series", known_if(lead.basis == growth::Basis::steps, plain(lead.series)))
            .field("ignored", known_if(lead.is_filtered, describe_ignored(growth)))
            .text_or_null("missingHolders", plain(describe_missing_holders(growth)))
            .text_or_null("snapshotOption", function != nullptr ? snapshot_option(*function) : "")
            .field("growingCauses", growth.growing_causes().size());
        json_.key("growing").begin_array();
        for (const growth::Cause* cause : growth.first_causes()) {
            if (cause->pattern <= growth::Pattern::replacement) {
                json_.begin_object();
                write_cause_fields(cause->stack, !makes_several_calls(*cause));
                write_column(json_, "trend", cause->trend, [](double value) { return value; });
                write_column(json_, "heldBy", describe_held_by(*cause, {.charset = Charset::utf8}),
                             std::identity());
                write_column(json_, "remarks",
                             describe_remarks(*cause, growth.processes()[cause->process],
                                              {.width = 300, .charset = Charset::utf8}),
                             std::identity());
                const std::vector<std::string> rate = describe_rate(*cause, growth.processes());
                json_.field("rate", plain(fmt::format("{}", fmt::join(rate, ", "))))
                    .field("pattern", describe_pattern(*cause, growth.processes()[cause->process]))
                    .field("kind", name_of(cause->kind))
                    .field("bytes", cause->last_bytes)
                    .field("process", cause->process)
                    .end();
            }
        }
        json_.end();
    }

    void write_largest(const analysis::StackTable& table) {
        const analysis::Ranking ranking = rank_causes(table);
        json_.field("stackBytes", ranking.total[Counter::live_bytes])
            .field("ignoredBytes", ranking.left_out_bytes());
        write_causes(table, ranking);
    }

    void write_outside_heap(const analysis::TablesOutsideHeap& tables) {
        json_.key("outsideHeap").begin_array();
        for (std::size_t i = 0; i < tables.size(); ++i) {
            const profile::MemoryKind kind = analysis::kinds_outside_heap.at(i);
            const analysis::Ranking ranking = rank_causes(tables.at(i));
            json_.begin_object()
                .field("id", kind_key(kind))
                .field("title", kind_title(kind))
                .field("bytes", ranking.total[Counter::live_bytes]);
            write_causes(tables.at(i), ranking);
            json_.end();
        }
        json_.end();
    }

    void write_resident(std::span<const analysis::Residency> processes) {
        const analysis::Residency& process = largest_of(processes);
        if (json_.key("resident"); !process.inspection && !process.program_bytes) {
            json_.null();
            return;
        }
        json_.begin_object()
            .field("process", &process - processes.data())
            .field("headline", plain(describe_resident_size(process)))
            .field("bytes", process.resident_bytes);
        write_column(json_, "explanations", explain_allocator(process), plain);
        write_column(json_, "footnotes", resident_footnotes(process), plain);
        json_.key("parts").begin_array();
        for (const ResidentPart& part : resident_parts(process)) {
            json_.begin_object()
                .field("name", part.name)
                .field("bytes", part.bytes)
                .field("meaning", plain(part.meaning))
                .field("isDetail", part.is_detail)
                .end();
        }
        json_.end().key("sites").begin_array();
        for (const analysis::ListedLine& site : process.sites) {
            json_.begin_object();
            write_cause_fields(site.stack);
            json_.field("kind", describe_site_kind(site))
                .field("bytes", site.use[profile::SiteUse::bytes])
                .field("resident", site.use[profile::SiteUse::resident_bytes])
                .field("pinned", site.use[profile::SiteUse::pinned_bytes])
                .end();
        }
        json_.end().end();
    }

    void write_causes(const analysis::StackTable& table, const analysis::Ranking& ranking) {
        json_.key("largest").begin_array();
        for (std::size_t i = 0; i < std::min(most_largest, ranking.rows.size()); ++i) {
            const analysis::Row& row = ranking.rows[i];
            if (row.flat[Counter::live_bytes] > 0) {
                json_.begin_object();
                write_cause_fields(table.call_stack(row.stack));
                json_.field("bytes", row.flat[Counter::live_bytes])
                    .field("process", largest_processes_.process_of(place_of(table, row)))
                    .end();
            }
        }
        json_.end();
    }

    std::size_t callers_;
    const LargestProcesses& largest_processes_;
    Answer& answer_;
    JsonWriter json_;
};

}  // namespace

void write_verdict_fields(JsonWriter& json, const growth::Summary& process) {
    constexpr std::size_t most_columns = 500;
    json.field("verdict", growth::verdict_name(process.verdict))
        .field("verdictText",
               clip_end(plain(describe_verdict(process, Advice::left_out)), most_columns))
        .text_or_null("residentVerdict", process.resident && process.resident->rises()
                                             ? growth::verdict_name(process.resident->verdict)
                                             : "");
}

void LargestProcesses::add(const analysis::StackTable& at_peak, std::size_t process) {
    for (const analysis::Row& row : rank_causes(at_peak).rows) {
        auto& largest = largest_[line_key(place_of(at_peak, row))];
        if (row.flat[Counter::live_bytes] > largest.first) {
            largest = {row.flat[Counter::live_bytes], process};
        }
    }
}

std::size_t LargestProcesses::process_of(const analysis::Place& cause) const {
    const auto found = largest_.find(line_key(cause));
    return found == largest_.end() ? 0 : found->second.second;
}

Answer::Answer(const growth::MergedGrowth& growth, const MemoryUse& memory, std::size_t callers,
               const LargestProcesses& largest_processes) {
    json = AnswerWriter(callers, largest_processes, *this).write(growth, memory);
}

}  // namespace heapscope::report::html
