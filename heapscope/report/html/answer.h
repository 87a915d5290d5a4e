#pragma once

#include <set>

#include "heapscope/analysis/growth/merged.h"
#include "heapscope/analysis/overview.h"
#include "heapscope/report/html/sources.h"
#include "heapscope/report/json.h"

namespace heapscope::report::html {

/// For each cause, the process that has the most of it at its peak.
class LargestProcesses {
public:
    void add(const analysis::StackTable& at_peak, std::size_t process);
    /// 0 if no process that was added has the cause.
    std::size_t process_of(const analysis::Place& cause) const;

private:
    /// The bytes and the process, by `line_key`.
    std::map<std::string, std::pair<std::int64_t, std::size_t>> largest_;
};

/// The memory of one process, or of all, by stack and by part.
struct MemoryUse {
    const analysis::StackTable& at_peak;
    const analysis::TablesOutsideHeap& outside_heap;
    std::span<const analysis::Residency> residencies;
};

/// Writes the fields `verdict`, `verdictText` and `residentVerdict`, which is null unless the
/// resident size rises.
void write_verdict_fields(JsonWriter& json, const growth::Summary& process);

/// What a page opens on: the verdict, the causes that grow, the causes that hold the peak, and
/// what there is beside the heap.
struct Answer {
    static constexpr std::size_t most_sites = 10;

    /// `callers` is the most to show below each line.
    Answer(const growth::MergedGrowth& growth, const MemoryUse& memory, std::size_t callers,
           const LargestProcesses& largest_processes = {});

    std::string json;
    std::vector<SourceLine> lines;
    std::set<std::string> causes;  ///< the `line_key` of each that it names
};

}  // namespace heapscope::report::html
