#include "heapscope/report/inspections/resident_json.h"

#include "heapscope/report/inspections/occasion.h"
#include "heapscope/report/stacks.h"

namespace heapscope::report {
namespace {

using analysis::Residency;
using profile::SiteUse;

void write_moment(JsonWriter& json, const Residency& process) {
    write_inspection(json.key("inspection"), process.inspection);
    const analysis::Moment moment = process.moment.value_or(analysis::Moment{});
    json.field("inspections", process.inspections)
        .field("snapshot", moment.snapshot)
        .field("step", moment.step)
        .field("wall_us", known_if(process.moment && process.has.wall_clock,
                                   moment.state.gauges[profile::Gauge::wall_us]));
}

void write_site(JsonWriter& json, const Residency& process, const analysis::ListedLine& site) {
    write_cause_fields(json.begin_object(), site.stack);
    json.field("kind", name_of(site.kind))
        .field("bytes", site.use[SiteUse::bytes])
        .field("blocks", known_if(process.has.block_counts, site.use[SiteUse::blocks]))
        .field("resident_bytes",
               known_if(process.inspection.has_value(), site.use[SiteUse::resident_bytes]))
        .field("pinned_bytes",
               known_if(process.pinned.has_value(), site.use[SiteUse::pinned_bytes]))
        .field("unrecorded_bytes", site.unrecorded_bytes)
        .field("inherited_bytes", site.inherited_bytes);
    write_stack(json.key("stack"), site.stack);
    json.end();
}

void write_process(JsonWriter& json, const Residency& process) {
    json.begin_object().field("pid", process.process.pid).field("rank", process.process.rank);
    write_moment(json, process);
    json.field("resident_bytes", process.resident_bytes)
        .field("program_resident_bytes", process.program_bytes)
        .field("peak_program_resident_bytes", process.peak_program_bytes)
        .field("swapped_bytes", process.swapped_bytes)
        .field("reserved_bytes", process.reserved_bytes);
    json.key("parts")
        .begin_object()
        .field("heap", process.heap)
        .field("allocator", process.allocator_bytes)
        .field("mappings", process.mappings)
        .field("stacks", process.stacks)
        .field("files", process.files)
        .field("profiler", process.profiler)
        .field("other", process.other)
        .end();
    if (json.key("attached_parts"); process.unknown) {
        json.begin_object()
            .field("new_heap", process.new_heap)
            .field("new_mappings", process.new_mappings)
            .field("unknown", process.unknown)
            .end();
    } else {
        json.null();
    }
    json.key("allocator")
        .begin_object()
        .text_or_null("name", process.allocator)
        .field("releasable_bytes", process.releasable)
        .field("pinned_bytes", process.pinned)
        .field("overhead_bytes", process.overhead)
        .field("rest_bytes", process.allocator_rest)
        .end();
    json.field("ignored_bytes", process.ignored[SiteUse::bytes]).key("sites").begin_array();
    for (const analysis::ListedLine& site : process.sites) {
        write_site(json, process, site);
    }
    json.end().end();
}

}  // namespace

void write_resident(JsonWriter& json, std::span<const Residency> processes) {
    json.begin_object().key("processes").begin_array();
    for (const Residency& process : processes) {
        write_process(json, process);
    }
    json.end().end();
}

}  // namespace heapscope::report
