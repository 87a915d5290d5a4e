// The sections of `report`.
#pragma once

#include "heapscope/analysis/growth/merged.h"
#include "heapscope/analysis/overview.h"
#include "heapscope/report/graph.h"
#include "heapscope/report/json.h"

namespace heapscope::report {

struct OverviewLayout {
    Style style;
    std::size_t height = default_graph_height;
    std::size_t stacks = 5;
};

/// One process's summary, or a row for each of several and how they compare.
std::string describe_processes(const analysis::Overview& overview, const Style& style);

/// The verdict as a summary line, naming the process if there are several.
std::string growth_line(const growth::MergedGrowth& growth, const Style& style);

/// Lists the causes that rise. Without steps it lists only the first, since any start-up has many.
std::string describe_rising_causes(const growth::MergedGrowth& growth, const Style& style);

std::string draw_overview_graph(const analysis::Overview& overview, const OverviewLayout& layout);

/// The resident size gets its own graph, because its scale would hide a small creep of the heap.
std::string draw_resident_graph(const analysis::Overview& overview, const OverviewLayout& layout);

/// Those of the heap, and then those of mappings and of threads' stacks, if there are any.
std::string describe_peak_stacks(const analysis::Overview& overview, const OverviewLayout& layout);

std::string describe_residency(const analysis::Overview& overview, const OverviewLayout& layout);

/// Writes the fields `series`, `steps` and `outlier` into the open object.
void write_comparison_fields(JsonWriter& json, const analysis::Overview& overview);

/// Writes those, `stacks`, `mappings`, `thread_stacks` and `resident`.
void write_overview_fields(JsonWriter& json, const analysis::Overview& overview,
                           const OverviewLayout& layout);

}  // namespace heapscope::report
