#include "heapscope/report/process_json.h"

#include <array>

#include "heapscope/report/figures.h"
#include "heapscope/report/summary.h"

namespace heapscope::report {
namespace {

using analysis::Summary;
using profile::Counter;
using profile::State;

void write_snapshot(JsonWriter& json, const profile::Profile& profile, std::size_t index) {
    const State& state = profile.states[profile.snapshots[index]];
    json.begin_object()
        .field("index", index)
        .text_or_null("name", profile.text(state.name))
        .field("requested", known_if(profile.has.steps, state.is_requested()));
    for (const auto& figures : {figures_of(profile, state), figures_outside_heap(profile, state)}) {
        for (const auto& [name, value] : figures) {
            json.field(name, value);
        }
    }
    json.field("has_stacks", state.has_stacks).end();
}

}  // namespace

void write_lacks(JsonWriter& json, const std::vector<profile::Lack>& lacks) {
    constexpr std::array kinds{"memory", "ending", "names"};
    json.key("lacks").begin_array();
    for (const profile::Lack& lack : lacks) {
        json.begin_object()
            .field("kind", kinds.at(profile::index_of(lack.kind)))
            .field("code", lack.code)
            .field("message", lack.message)
            .end();
    }
    json.end();
}

std::string process_json(const profile::Profile& profile, const Summary& summary) {
    const profile::Process& process = profile.process;
    const bool has_counters = profile.has.block_counts && summary.measures_heap() && summary.last;
    const State last = summary.last ? summary.last->state : State{};
    const bool has_preexisting = has_counters && !profile.has.whole_heap;
    JsonWriter json;
    json.begin_object()
        .field("pid", process.pid)
        .field("command", process.command)
        .text_or_null("title", process.title)
        .field("rank", process.rank)
        .field("complete", profile.complete)
        .field("ending", known_if(profile.has.final_state, ending_of(summary)))
        .field("attached", known_if(profile.has.records, !profile.has.whole_heap))
        .field("peak_bytes", summary.peak_bytes())
        .field("final_bytes", summary.final_bytes())
        .field("peak_is_exact", summary.peak_is_exact)
        .field("peak_program_resident_bytes", summary.resident_peak)
        .field("recorded", summary.recorded)
        .field("inherited_bytes", known_if(has_counters, last.inherited_bytes))
        .field("allocated_bytes", known_if(has_counters, last.totals[Counter::allocated_bytes]))
        .field("allocated_blocks", known_if(has_counters, last.totals[Counter::allocated_blocks]))
        .field("preexisting_freed_bytes", known_if(has_preexisting, last.preexisting_freed_bytes))
        .field("preexisting_freed_blocks", known_if(has_preexisting, last.preexisting_freed_blocks))
        .field("parent_pid", process.parent_pid)
        .text_or_null("host", process.host)
        .text_or_null("run", process.run)
        .field("file", profile.path)
        .field("format", profile.has.format)
        .field("time_unit", process.time_unit)
        .field("measures", process.measures);
    json.key("threads").begin_array();
    for (const analysis::ThreadShare& thread : summary.threads) {
        json.begin_object()
            .field("thread", thread.number)
            .text_or_null("name", thread.name)
            .field("bytes_at_peak", thread.bytes_at_peak)
            .end();
    }
    json.end().key("warnings").begin_array();
    for (const profile::Note& note : summary.notes) {
        json.begin_object().field("code", note.code).field("message", note.message).end();
    }
    write_lacks(json.end(), profile.lacks);
    json.key("snapshots").begin_array();
    for (std::size_t index = 0; index < profile.snapshots.size(); ++index) {
        write_snapshot(json, profile, index);
    }
    return json.end().end().take();
}

}  // namespace heapscope::report
