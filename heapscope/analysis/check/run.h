// A whole run of `heapscope check`: its baseline, each of its processes, and their common causes.
#pragma once

#include "heapscope/analysis/check/budgets.h"
#include "heapscope/analysis/growth/merged.h"
#include "heapscope/analysis/plot.h"
#include "heapscope/analysis/processes.h"

namespace heapscope::analysis {

struct RunCheck {
    Outcome outcome = Outcome::unknown;
    std::vector<ProcessCheck> processes;
    /// The growth of all processes together, if there is a growth budget.
    growth::MergedGrowth growth{most_culprits};
    std::optional<std::uint32_t> only_thread;
    std::vector<profile::Lack> lacks;  ///< of the run; each process has its own besides
    std::function<Plot(std::size_t process)> plot;
};

/// The results of these two functions reload files on demand, so `processes` must outlive them.
std::vector<BaselineProcess> read_baseline(Processes& processes, Measure measure);
RunCheck check_run(Processes& processes, const Budgets& budgets);

}  // namespace heapscope::analysis
