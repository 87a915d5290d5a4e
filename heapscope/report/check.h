// The result of `heapscope check` for a log, a script, a CI server and a pull request.
#pragma once

#include "heapscope/analysis/check.h"
#include "heapscope/report/text.h"

namespace heapscope::report {

std::string check_text(const analysis::RunCheck& check, const Style& style);
std::string check_json(const analysis::RunCheck& check);
std::string check_junit(const analysis::RunCheck& check, const Style& style);
std::string check_markdown(const analysis::RunCheck& check, const Style& style);

// The words that all four share.

std::string_view budget_name(analysis::BudgetKind kind);
/// `failed`, `error`, `passed` or `skipped`
std::string_view outcome_name(analysis::Outcome outcome);
/// One sentence, not yet printable: the figures, or what is missing and how to get it.
std::string describe_result(const analysis::BudgetResult& result,
                            const analysis::ProcessCheck& process);
/// What leads every form: a filter, and the causes of a growth budget that is not met, summed over
/// the processes. Empty if there is neither.
std::string describe_lead(const analysis::RunCheck& check, const Style& style);
/// The guilty lines of one process's budget; empty if there are none.
std::string describe_culprits(const analysis::BudgetResult& result,
                              const analysis::ProcessCheck& process, const Style& style);
/// `2 of 6 budgets broken`
std::string describe_outcome(const analysis::RunCheck& check);
/// At most `most` positions in `check.processes`: the most serious, and of those the furthest over.
std::vector<std::size_t> worst_processes(const analysis::RunCheck& check, std::size_t most);
/// The graph and the lines at the peak of the few processes that deserve a closer look.
std::string describe_details(const analysis::RunCheck& check, const Style& style);

}  // namespace heapscope::report
