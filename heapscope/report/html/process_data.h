// One process, reduced to fit its share of the page.
#pragma once

#include "heapscope/analysis/overview.h"
#include "heapscope/report/html/answer.h"

namespace heapscope::report::html {

struct ProcessData {
    std::string packed;
    /// The source lines that it refers to, those that matter most first.
    std::vector<SourceLine> lines;
};

/// Drops snapshots and stacks until the data fits in `room` bytes and is quick to open, or until it
/// reaches the least detail that is still useful.
ProcessData reduce_process(const analysis::CodeModel& code, const analysis::Summary& summary,
                           const Answer& answer, const std::optional<std::string>& chosen_series,
                           std::size_t room);

}  // namespace heapscope::report::html
