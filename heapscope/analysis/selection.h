// The stacks that `top`, `diff` and `export` show: those of one moment, or a comparison of two.
#pragma once

#include "heapscope/analysis/processes.h"
#include "heapscope/analysis/stack_table.h"
#include "heapscope/analysis/summary.h"

namespace heapscope::analysis {

/// One process's part in a merged table.
struct ProcessShare {
    profile::Process process;
    std::string path;
    profile::Counters total;  ///< in a comparison, the difference
    bool growing = false;
};

/// The moment that the stacks were taken from. A comparison has two.
struct When {
    std::string selector;
    bool prefers_steps = false;
    bool is_peak_of_kind = false;  ///< that of mappings or of threads' stacks, not the heap's
    std::size_t processes = 0;
    /// These two are the first process's.
    Moment moment;
    ProcessShare owner;
};

/// A size that has no stacks, summed over the processes.
struct Level {
    std::int64_t bytes = 0;
    std::int64_t before = 0;  ///< in a comparison
    /// It was not measured at both selected states, and is from the nearest ones between them.
    bool is_nearby = false;

    std::int64_t change() const { return bytes - before; }
};

/// The stacks of all the given processes, each at the state that a selector names in it.
struct Selection {
    profile::MemoryKind kind = profile::MemoryKind::heap;
    StackTable table;
    std::vector<ProcessShare> processes;
    profile::Capabilities has;  ///< what all of the files can tell
    bool counts_pages = false;
    std::int64_t inherited_bytes = 0;
    When when;
    When when_before;  ///< in a comparison
    /// For mappings or threads' stacks: the bytes that were mapped while recording was off or
    /// before an attach. After an attach, only their change between two states is known.
    std::optional<Level> unrecorded;
    /// For the heap, in a comparison: the usable bytes from before an attach that were freed.
    Level preexisting_freed;

    /// For the heap: the selections of mappings and of threads' stacks, if all files have them.
    std::vector<Selection> outside_heap;
    std::optional<Level> reserved;
    std::optional<Level> resident;  ///< without the profiler's share

    bool is_comparison() const { return !when_before.owner.path.empty(); }
};

/// Whether the metric adds up over the run, instead of rising and falling.
inline bool counts_events(profile::Counter metric) {
    return metric >= profile::Counter::allocated_bytes;
}

/// Loads the inputs and selects their stacks. A process that lacks a selected snapshot is left out
/// with a warning. If all lack it, the functions throw `Error`.
struct StackSelector {
    using Selector = std::optional<std::string>;

    Inputs input;
    profile::Counter metric = profile::Counter::live_bytes;
    bool inherited = false;
    /// Whether to mark which of several processes grow. That costs a growth analysis of each.
    bool with_verdicts = false;
    profile::MemoryKind kind = profile::MemoryKind::heap;

    /// By default the peak, or the end if the metric counts events. Each kind has its own peak.
    Selection at(const Selector& selector) const;
    /// By default from the first snapshot to the last.
    Selection between_snapshots(const Selector& from, const Selector& to) const;
    /// The selectors have the default of `at`.
    Selection between_runs(const std::string& older, const Selector& from,
                           const std::vector<std::string>& newer, const Selector& to) const;
};

}  // namespace heapscope::analysis
