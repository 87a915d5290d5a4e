#include "heapscope/report/inspections/holders_json.h"

#include "heapscope/report/inspections/holder.h"
#include "heapscope/report/inspections/occasion.h"
#include "heapscope/report/stacks.h"

namespace heapscope::report {
namespace {

using profile::RootTotal;
using profile::ScanTotal;
using profile::SiteUse;

void write_scan_fields(JsonWriter& json, const analysis::ChosenScan& scan) {
    const analysis::Moment& moment = scan.inspection.moment;
    json.field("pid", scan.process.pid).field("rank", scan.process.rank);
    write_inspection(json.key("inspection"), scan.inspection);
    json.field("inspections", scan.inspections)
        .field("snapshot", moment.snapshot)
        .field("step", moment.step)
        .field("wall_us", moment.state.gauges[profile::Gauge::wall_us])
        .field("attached", scan.is_attached)
        .text_or_null("problem", scan.problem)
        .field("unread_bytes", scan.unseen[ScanTotal::unread_bytes])
        .field("threads_without_registers", scan.unseen[ScanTotal::threads_without_registers]);
}

void write_line(JsonWriter& json, const analysis::HeldLine& line) {
    write_cause_fields(json.begin_object(), line.stack);
    json.field("bytes", line.use[SiteUse::bytes])
        .field("blocks", line.use[SiteUse::blocks])
        .field("gained_bytes", line.gained_bytes)
        .field("unrecorded_bytes", line.unrecorded_bytes)
        .field("inherited_bytes", line.inherited_bytes)
        .key("holders")
        .begin_array();
    for (const analysis::Holder& holder : line.holders) {
        write_holder(json, holder);
    }
    write_stack(json.end().key("stack"), line.stack);
    json.end();
}

void write_process(JsonWriter& json, const analysis::HeldLines& process) {
    const bool is_known = process.scan.problem.empty();
    write_scan_fields(json.begin_object(), process.scan);
    write_inspection(json.key("earlier_inspection"), process.scan.earlier);
    json.field("bytes", known_if(is_known, process.bytes))
        .field("lost_bytes", known_if(is_known, process.lost_bytes))
        .field("cycle_bytes", known_if(is_known, process.cycle_bytes))
        .field("maybe_lost_bytes", known_if(is_known, process.maybe_lost_bytes))
        .field("ignored_bytes", known_if(is_known, process.ignored_bytes))
        .key("sites")
        .begin_array();
    for (const analysis::HeldLine& line : process.lines) {
        write_line(json, line);
    }
    json.end().end();
}

void write_row(JsonWriter& json, const analysis::RankedRoot& row, bool is_single) {
    write_root_fields(json.begin_object(), row.root);
    json.field("sole_bytes", known_if(is_single, row.totals[RootTotal::sole_bytes]))
        .field("bytes", row.totals[RootTotal::bytes])
        .field("blocks", row.totals[RootTotal::blocks])
        .end();
}

}  // namespace

void write_holders(JsonWriter& json, std::span<const analysis::HeldLines> processes) {
    json.begin_object().key("processes").begin_array();
    for (const analysis::HeldLines& process : processes) {
        write_process(json, process);
    }
    json.end().end();
}

void write_roots(JsonWriter& json, const analysis::RootRanking& ranking, std::size_t most_rows) {
    json.begin_object().field("by", "root").field("total_bytes", ranking.bytes);
    json.key("rows").begin_array();
    for (std::size_t i = 0; i < std::min(most_rows, ranking.roots.size()); ++i) {
        write_row(json, ranking.roots[i], true);
    }
    for (const analysis::RankedRoot& row : ranking.rest) {
        write_row(json, row, false);
    }
    json.end().key("processes").begin_array();
    for (const analysis::ChosenScan& scan : ranking.scans) {
        write_scan_fields(json.begin_object(), scan);
        json.end();
    }
    json.end().end();
}

}  // namespace heapscope::report
