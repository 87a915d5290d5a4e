// One process in a few lines.
#pragma once

#include "heapscope/analysis/summary.h"
#include "heapscope/report/text.h"

namespace heapscope::report {

/// `Label:     text`, wrapped. `text` need not be printable yet.
std::string summary_line(std::string_view label, std::string_view text, const Style& style);

/// `the peak (snapshot 7)`, `snapshot 12 (step 3 of 'solve')`, `the final state`
std::string describe_moment(const analysis::Moment& moment);

/// A sentence on `amount` of address space that is mapped with `PROT_NONE`.
std::string describe_reserved(std::string_view amount);

/// `exited`, `exec`, `signal`, `detached`, `incomplete`, or `ended` if the reason is unknown
std::string_view ending_of(const analysis::Summary& summary);

std::string describe_summary(const analysis::Summary& summary, const Style& style);

}  // namespace heapscope::report
