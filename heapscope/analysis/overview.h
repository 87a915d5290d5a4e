// All that a report shows, gathered one process at a time.
#pragma once

#include "heapscope/analysis/inspections/resident.h"
#include "heapscope/analysis/lineup.h"
#include "heapscope/analysis/outside_heap.h"
#include "heapscope/analysis/stack_table.h"
#include "heapscope/analysis/summary.h"

namespace heapscope::analysis {

struct OverviewQuery {
    std::optional<std::string> series;
    bool by_time = false;  ///< even if there are steps
    std::size_t resident_sites = 5;
};

/// A table for each of `kinds_outside_heap`, at that kind's own peak.
using TablesOutsideHeap = std::array<StackTable, kinds_outside_heap.size()>;

/// What one process contributes to the overview.
struct OverviewPart {
    OverviewPart(const CodeModel& code, const OverviewQuery& query);

    Summary summary;
    Curves curves;
    Plot plot;
    /// The peak, or the highest snapshot that has stacks, if there is one.
    std::optional<Moment> stacks_moment;
    StackTable stacks;
    TablesOutsideHeap outside_heap;
    Plot resident_plot;
    Residency residency;
};

class Overview {
public:
    explicit Overview(OverviewQuery query) : query_(std::move(query)) {}

    void add(OverviewPart part);

    /// The other members refer to a process by its position in this list.
    const std::vector<Summary>& processes() const { return processes_; }
    /// The capabilities that all the files have.
    const profile::Capabilities& has() const { return has_; }
    /// Each process's stacks at its own peak, added up.
    const StackTable& stacks() const { return stacks_; }
    const TablesOutsideHeap& outside_heap() const { return outside_heap_; }
    const std::vector<Residency>& residencies() const { return residencies_; }
    /// The moment at which the largest process's stacks were taken.
    const std::optional<Moment>& stacks_moment() const { return stacks_moment_; }
    /// The processes that took steps, lined up; null if none did.
    const StepSpreads* steps() const { return lineup_.series(query_.series); }
    /// The peaks of the MPI ranks. A rank with several processes counts with its largest.
    Spread rank_peaks() const;

    struct Graph {
        Plot plot;
        std::size_t processes = 1;           ///< how many are in it
        std::optional<std::size_t> process;  ///< which, if it is one of several
    };
    Graph graph() const;
    /// Shows only the process with the highest resident size, since a sum would count shared pages
    /// twice.
    Graph resident_graph() const;

private:
    OverviewQuery query_;
    std::vector<Summary> processes_;
    profile::Capabilities has_;
    StackTable stacks_;
    TablesOutsideHeap outside_heap_;
    std::vector<Residency> residencies_;
    std::size_t most_resident_ = 0;
    Plot resident_plot_;
    Lineup lineup_;
    std::size_t largest_ = 0;
    Plot plot_of_largest_;
    std::optional<Moment> stacks_moment_;
};

}  // namespace heapscope::analysis
