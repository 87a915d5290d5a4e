#include "heapscope/report/growth/json.h"

#include <algorithm>
#include <cmath>

#include "heapscope/report/inspections/holder.h"
#include "heapscope/report/stacks.h"

namespace heapscope::report {
namespace {

using growth::Basis;
using growth::MergedGrowth;
using growth::Summary;
using growth::Verdict;

/// Writes `NAME_per_step` and `NAME_per_time`, of which one at most is known.
void write_rate(JsonWriter& json, const std::string& name, std::optional<double> rate,
                const Summary& process) {
    json.field(name + "_per_step", process.basis == Basis::steps ? rate : std::nullopt);
    json.field(name + "_per_time", process.basis == Basis::time ? rate : std::nullopt);
}

void write_position(JsonWriter& json, const std::string& name, std::optional<double> position,
                    const Summary& process) {
    json.field(name + "_step", process.basis == Basis::steps ? position : std::nullopt);
    json.field(name + "_time", process.basis == Basis::time ? position : std::nullopt);
}

void write_resident_rise(JsonWriter& json, const growth::ResidentRise& rise) {
    json.text_or_null("part", part_name(rise.part)).field("inspections", rise.inspections);
    json.key("sites").begin_array();
    for (const growth::ResidentLine& line : rise.lines) {
        const bool is_gain = rise.inspections == 2;
        write_cause_fields(json.begin_object(), line.stack);
        json.field("kind", name_of(line.kind))
            .field("resident_bytes", known_if(!is_gain, line.resident_bytes))
            .field("pinned_bytes", known_if(!is_gain, line.pinned_bytes))
            .field("gained_resident_bytes", known_if(is_gain, line.resident_bytes))
            .field("gained_pinned_bytes", known_if(is_gain, line.pinned_bytes))
            .end();
    }
    json.end();
}

/// `rate` may be the sum over several processes.
void write_resident(JsonWriter& json, const Summary& process, double rate) {
    const growth::Resident resident = process.resident.value_or(growth::Resident{});
    json.key("resident").begin_object();
    json.field("verdict", known_if(process.resident.has_value(), verdict_name(resident.verdict)));
    write_rate(json, "bytes", known_if(resident.verdict != Verdict::undecided, rate), process);
    write_rate(json, "detectable_bytes",
               known_if(resident.verdict == Verdict::steady, resident.detectable_rate), process);
    json.field("bytes", known_if(resident.samples > 0, resident.last_bytes));
    if (process.forecast) {
        write_position(json, "limit", resident.limit_time, process);
    }
    write_resident_rise(json, resident.rise);
    json.end();
}

/// The figures of one process, or their sums over several.
struct Totals {
    double heap_rate = 0;
    double mapping_rate = 0;
    double stack_rate = 0;
    double resident_rate = 0;
    std::size_t growing_sites = 0;

    void add(const Summary& process) {
        heap_rate += process.bytes_rate;
        mapping_rate += process.mapping_rate;
        stack_rate += process.stack_rate;
        if (process.resident && process.resident->verdict == Verdict::growing) {
            resident_rate += process.resident->bytes_rate;
        }
        growing_sites += process.growing_sites;
    }
};

Totals totals_of(const MergedGrowth& merged) {
    Totals totals;
    for (const Summary& process : merged.processes()) {
        if (merged.counts(process)) {
            totals.add(process);
        }
    }
    return totals;
}

void write_verdict_fields(JsonWriter& json, const Summary& process, const Totals& totals) {
    const bool in_steps = process.basis == Basis::steps;
    const bool decided = process.verdict != Verdict::undecided;
    json.field("verdict", verdict_name(process.verdict))
        .field("steps", in_steps ? process.samples : 0)
        .field("steps_needed", known_if(!decided, process.samples_needed))
        .field("series", known_if(in_steps, process.series))
        .field("snapshots", process.samples)
        .text_or_null("time_unit", process.time_unit);
    write_rate(json, "bytes", known_if(decided, totals.heap_rate), process);
    const bool has_mappings = decided && process.has.mappings;
    write_rate(json, "mapping_bytes", known_if(has_mappings, totals.mapping_rate), process);
    write_rate(json, "stack_bytes", known_if(has_mappings, totals.stack_rate), process);
    write_rate(json, "detectable_bytes",
               known_if(process.verdict == Verdict::steady, process.detectable_rate), process);
    json.field("idle_ms", known_if(process.basis == Basis::time && process.has.wall_clock,
                                   std::round(process.idle_us / 1000)));
    json.field("growing_sites", known_if(decided && !process.totals_only, totals.growing_sites));
    json.field("attached", known_if(process.has.records, !process.has.whole_heap));
    if (process.forecast) {
        json.field("limit_bytes", process.forecast->limit)
            .field("heap_bytes", process.forecast->bytes)
            .field("speeds_up",
                   known_if(process.forecast->bytes.has_value(), process.forecast->speeds_up));
        write_position(json, "limit", process.forecast->time, process);
        write_position(json, "total_limit",
                       process.total_forecast ? process.total_forecast->time : std::nullopt,
                       process);
    }
}

void write_ages(JsonWriter& json, const growth::Site& site) {
    json.key("ages");
    if (!site.ages) {
        json.null();
        return;
    }
    json.begin_object()
        .field("old_blocks", std::round(site.ages->old_blocks))
        .field("exact", site.ages->is_exact)
        .field("born_within", site.ages->born_within)
        .field("usual_life", site.ages->usual_life)
        .end();
}

void write_cause(JsonWriter& json, const growth::Cause& cause, std::span<const Summary> processes) {
    const Summary& process = processes[cause.process];
    write_cause_fields(json.begin_object(), cause.stack);
    json.field("kind", name_of(cause.kind)).field("pattern", pattern_name(cause.pattern));
    write_rate(json, "bytes", cause.bytes_rate, process);
    write_rate(json, "blocks", cause.blocks_rate, process);
    json.field("stacks", cause.stacks).key("ranks");
    if (const std::set<std::int64_t> ranks = ranks_of(cause, processes); ranks.empty()) {
        json.null();
    } else {
        json.begin_array();
        for (const std::int64_t rank : ranks) {
            json.value(rank);
        }
        json.end();
    }
    json.field("processes", std::ranges::count(cause.is_in_process, true)).key("held_by");
    if (cause.held_by.holders.empty()) {
        json.null();
    } else {
        write_holder(json, cause.held_by.holders.front());
    }
    write_ages(json, cause);
    write_stack(json.key("stack"), cause.stack);
    json.end();
}

}  // namespace

void write_growth_site(JsonWriter& json, const growth::Site& site, const Summary& process) {
    json.begin_object();
    write_place_fields(json, site.stack.site());
    json.field("pattern", pattern_name(site.pattern)).field("growing", is_growing(site.pattern));
    write_rate(json, "bytes", site.bytes_rate, process);
    write_rate(json, "blocks", site.blocks_rate, process);
    const bool rises = site.pattern <= growth::Pattern::replacement;
    write_position(json, "since", known_if(rises, site.since), process);
    json.field("exact_rate", known_if(rises, site.exact_rate))
        .field("bytes", site.last_bytes)
        .field("blocks", site.last_blocks)
        .field("gained_bytes", site.gain)
        .field("pid", process.process.pid)
        .field("rank", process.process.rank)
        .field("inherited", site.inherited)
        .field("stacks", site.stacks);
    write_ages(json, site);
    if (site.source) {
        write_place_fields(json.key("source").begin_object(), site.source->site());
        json.end();
    }
    json.key(site.trend_in_blocks ? "trend_blocks" : "trend_bytes").begin_array();
    for (const double value : site.trend) {
        json.value(value);
    }
    write_stack(json.end().key("stack"), site.stack);
    json.end();
}

void write_causes(JsonWriter& json, const MergedGrowth& merged, std::size_t most) {
    const std::vector<const growth::Cause*> causes = merged.growing_causes();
    json.key("causes").begin_array();
    for (const growth::Cause* cause : std::span(causes).first(std::min(most, causes.size()))) {
        write_cause(json, *cause, merged.processes());
    }
    json.end();
}

void write_resident_growth(JsonWriter& json, const MergedGrowth& merged) {
    if (merged.processes().empty()) {
        json.key("resident").null();
    } else {
        write_resident(json, merged.resident_lead(), totals_of(merged).resident_rate);
    }
}

void write_growth_fields(JsonWriter& json, const MergedGrowth& merged, std::size_t most_causes) {
    write_verdict_fields(json, merged.lead(), totals_of(merged));
    write_resident_growth(json, merged);
    json.field("thread", merged.lead().only_thread);
    const growth::StepFunction* function = merged.step_function();
    json.text_or_null("suggested_snapshot_at", function != nullptr ? function->name : "");
    write_rate(json, "ignored_bytes", merged.total(&Summary::ignored_bytes_rate), merged.lead());
    json.field("ignored_stacks", merged.total(&Summary::ignored_stacks));
    write_causes(json, merged, most_causes);
    json.field("sites_left_out", merged.total(&Summary::changed_sites) - merged.sites().size());
    json.key("sites").begin_array();
    for (const growth::Site& site : merged.sites()) {
        write_growth_site(json, site, merged.processes()[site.process]);
    }
    json.end().key("processes").begin_array();
    for (const Summary& process : merged.processes()) {
        json.begin_object()
            .field("pid", process.process.pid)
            .field("rank", process.process.rank)
            .field("command", process.process.command)
            .text_or_null("title", process.process.title)
            .field("counted", merged.counts(process));
        Totals own;
        own.add(process);
        write_verdict_fields(json, process, own);
        write_resident(json, process, own.resident_rate);
        json.end();
    }
    json.end();
}

}  // namespace heapscope::report
