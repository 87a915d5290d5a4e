#include "heapscope/report/figures.h"

#include "heapscope/report/json.h"

namespace heapscope::report {

using profile::Counter;
using profile::Gauge;

std::vector<Figure> figures_of(const profile::Profile& profile, const profile::State& state) {
    const bool has_heap = profile.process.measures != "none";
    const bool has_counts = has_heap && profile.has.block_counts;
    const auto gauge = [&](Gauge which, bool known) {
        return known_if(known, state.gauges[which]);
    };
    const auto counter = [&](Counter which) { return known_if(has_counts, state.totals[which]); };
    return {
        {"time", state.time()},
        {"wall_us", gauge(Gauge::wall_us, profile.has.wall_clock)},
        {"bytes", known_if(has_heap, state.bytes())},
        {"blocks", counter(Counter::live_blocks)},
        {"allocated_bytes", counter(Counter::allocated_bytes)},
        {"allocated_blocks", counter(Counter::allocated_blocks)},
        {"temporary_blocks", counter(Counter::temporary_blocks)},
        {"extra_bytes", gauge(Gauge::extra_bytes, has_heap && !profile.only_thread)},
        {"stack_bytes", gauge(Gauge::stack_bytes, profile.process.measures_stacks)},
        {"inherited_bytes", known_if(has_counts, state.inherited_bytes)},
        {"unrecorded_bytes", gauge(Gauge::unrecorded_bytes, has_counts && profile.has.whole_heap)},
        {"resident_bytes", gauge(Gauge::resident_bytes, state.has_system_sizes)},
        {"mapped_bytes", gauge(Gauge::mapped_bytes, state.has_system_sizes)},
        {"profiler_mapped_bytes",
         gauge(Gauge::profiler_mapped_bytes,
               state.has_system_sizes && profile.process.engine != "native")},
    };
}

std::vector<Figure> figures_outside_heap(const profile::Profile& profile,
                                         const profile::State& state) {
    const bool has_mappings = profile.has.mappings;
    return {
        {"mapping_bytes", known_if(has_mappings, state.mappings.own)},
        {"thread_stack_bytes", known_if(has_mappings, state.thread_stacks.own)},
        {"reserved_bytes",
         known_if(has_mappings && profile.has.whole_heap, state.gauges[Gauge::reserved_bytes])},
        {"program_resident_bytes", known_if(state.has_resident, state.program_resident_bytes())},
    };
}

}  // namespace heapscope::report
