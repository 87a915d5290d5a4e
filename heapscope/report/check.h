// The result of `heapscope check` for a log, a script, a CI server and a pull request.
#pragma once

#include "heapscope/analysis/check/run.h"
#include "heapscope/report/text.h"

namespace heapscope::report {

inline constexpr std::size_t most_listed_processes = 32;

std::string check_text(const analysis::RunCheck& check, const Style& style);
std::string check_json(const analysis::RunCheck& check);
std::string check_junit(const analysis::RunCheck& check, const Style& style);
std::string check_markdown(const analysis::RunCheck& check, const Style& style);

// The wording that the four forms share.

std::string_view budget_name(analysis::BudgetKind kind);
/// `failed`, `error`, `passed` or `skipped`
std::string_view outcome_name(analysis::Outcome outcome);
/// One sentence, not yet printable: the figures, or what is missing and how to get it.
std::string describe_result(const analysis::BudgetResult& result,
                            const analysis::ProcessCheck& process);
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
