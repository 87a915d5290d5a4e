// From the results of a run's processes to the outcome of the run.
#pragma once

#include "heapscope/analysis/check/budgets.h"

namespace heapscope::analysis {

/// Returns the outcome of the whole run. Before that, it marks as skipped the processes that
/// recorded less than the most active one and, with `allow_stepless`, the growth budgets of parents
/// and helpers that take no steps.
Outcome decide_run(std::vector<ProcessCheck>& processes, const Budgets& budgets);

}  // namespace heapscope::analysis
