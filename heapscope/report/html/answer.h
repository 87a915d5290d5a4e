#pragma once

#include <set>

#include "heapscope/analysis/growth/merged.h"
#include "heapscope/analysis/stack_table.h"
#include "heapscope/report/html/sources.h"

namespace heapscope::report::html {

/// For each cause, the process that has the most of it at its peak.
class LargestHolders {
public:
    void add(const analysis::StackTable& at_peak, std::size_t process);
    /// 0 if no process that was added has the cause.
    std::size_t process_of(const analysis::Place& cause) const;

private:
    /// The bytes and the process, by `line_key`.
    std::map<std::string, std::pair<std::int64_t, std::size_t>> largest_;
};

/// What a page opens on: the verdict, the causes that grow and the causes that hold the peak.
struct Answer {
    static constexpr std::size_t most_sites = 10;

    /// `callers` is the most to show below each line.
    Answer(const growth::MergedGrowth& growth, const analysis::StackTable& at_peak,
           std::size_t callers, const LargestHolders& holders = {});

    std::string json;
    std::vector<SourceLine> lines;
    std::set<std::string> causes;  ///< the `line_key` of each that it names
};

}  // namespace heapscope::report::html
