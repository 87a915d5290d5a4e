// The text of `heapscope growth`, and the parts of it that other reports show.
#pragma once

#include "heapscope/analysis/growth/merged.h"
#include "heapscope/report/text.h"

namespace heapscope::report {

/// The verdict, the processes if there are several, and the causes: the body of `heapscope growth`.
std::string growth_section(const growth::MergedGrowth& merged, const Style& style);

/// A cause's line with its rate, then its callers and its trend. `processes` are all of the run.
std::string describe_rising_cause(std::size_t number, const growth::Cause& cause,
                                  std::span<const growth::Summary> processes, const Style& style);

/// `describe_cause`, behind `[mapping]` or `[stack]` if it is not the heap's.
std::string describe_marked_cause(const analysis::CallStack& stack, profile::MemoryKind kind,
                                  const Style& style, std::size_t width);

/// Printable remarks that explain a cause where its pattern's name does not say enough.
std::vector<std::string> describe_remarks(const growth::Cause& cause,
                                          const growth::Summary& process, const Style& style);

}  // namespace heapscope::report
