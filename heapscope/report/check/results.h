// The wording of one budget's result, which all forms of `heapscope check` share.
#pragma once

#include "heapscope/analysis/check/budgets.h"

namespace heapscope::report {

std::string_view budget_name(analysis::BudgetKind kind);

/// `failed`, `error`, `passed` or `skipped`
std::string_view outcome_name(analysis::Outcome outcome);

/// One sentence, not yet printable: the figures, or what is missing and how to get it.
std::string describe_result(const analysis::BudgetResult& result,
                            const analysis::ProcessCheck& process);

}  // namespace heapscope::report
