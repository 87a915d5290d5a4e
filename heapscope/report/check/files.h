// The result of `heapscope check` for a script, a CI server and a pull request.
#pragma once

#include "heapscope/analysis/check/run.h"
#include "heapscope/report/text.h"

namespace heapscope::report {

std::string check_json(const analysis::RunCheck& check);

std::string check_junit(const analysis::RunCheck& check, const Style& style);

std::string check_markdown(const analysis::RunCheck& check, const Style& style);

}  // namespace heapscope::report
