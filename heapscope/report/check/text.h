// The text of `heapscope check`, and the parts of it that JUnit and Markdown repeat.
#pragma once

#include "heapscope/analysis/check/run.h"
#include "heapscope/report/text.h"

namespace heapscope::report {

inline constexpr std::size_t most_listed_processes = 32;

std::string check_text(const analysis::RunCheck& check, const Style& style);

/// The text at the top of every form: the thread filter, and the causes of an unmet growth budget,
/// summed over the processes. Empty if there is neither.
std::string describe_lead(const analysis::RunCheck& check, const Style& style);

/// The lines that broke one process's budget; empty if there are none.
std::string describe_culprits(const analysis::BudgetResult& result,
                              const analysis::ProcessCheck& process, const Style& style);

/// `2 of 6 budgets broken`
std::string describe_outcome(const analysis::RunCheck& check);

/// Returns up to `most` positions in `check.processes`, with the worst outcome first and, among
/// equals, the process that uses most of a budget.
std::vector<std::size_t> worst_processes(const analysis::RunCheck& check, std::size_t most);

/// The graph and the lines at the peak of the few processes that deserve a closer look.
std::string describe_details(const analysis::RunCheck& check, const Style& style);

}  // namespace heapscope::report
