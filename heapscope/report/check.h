// The result of `heapscope check` for a log, a script, a CI server and a pull request.
#pragma once

#include "heapscope/analysis/budgets.h"
#include "heapscope/analysis/plot.h"
#include "heapscope/report/text.h"

namespace heapscope::report {

struct CheckReport {
    analysis::Outcome outcome = analysis::Outcome::unknown;
    std::vector<analysis::ProcessCheck> processes;
    std::function<analysis::Plot(std::size_t process)> plot;
};

std::string check_text(const CheckReport& check, const Style& style);
std::string check_json(const CheckReport& check);
std::string check_junit(const CheckReport& check);
std::string check_markdown(const CheckReport& check);

// The words that all four share.

std::string_view budget_name(analysis::BudgetKind kind);
/// `failed`, `error`, `passed` or `skipped`
std::string_view outcome_name(analysis::Outcome outcome);
/// One sentence, not yet printable: the figures, or what is missing and how to get it.
std::string describe_result(const analysis::BudgetResult& result,
                            const analysis::ProcessCheck& process);
/// The guilty stacks of a budget; empty if there are none.
std::string describe_culprits(const analysis::BudgetResult& result,
                              const analysis::ProcessCheck& process, const Style& style);
/// `2 of 6 budgets broken`
std::string describe_outcome(const CheckReport& check);
/// At most `most` positions in `check.processes`: the most serious, and of those the furthest over.
std::vector<std::size_t> worst_processes(const CheckReport& check, std::size_t most);
/// The graph and the guilty stacks of the few processes that deserve a closer look.
std::string describe_details(const CheckReport& check, const Style& style);

}  // namespace heapscope::report
