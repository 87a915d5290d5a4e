#pragma once

#include "heapscope/analysis/growth/merged.h"
#include "heapscope/analysis/stack_table.h"
#include "heapscope/report/html/sources.h"

namespace heapscope::report::html {

/// What a page opens on: the verdict, the lines that grow and the lines that hold the peak.
struct Answer {
    static constexpr std::size_t most_sites = 10;

    /// `callers` is the most to show below each line.
    Answer(const growth::MergedGrowth& growth, const analysis::StackTable& at_peak,
           std::size_t callers);

    std::string json;
    std::vector<SourceLine> lines;
};

}  // namespace heapscope::report::html
