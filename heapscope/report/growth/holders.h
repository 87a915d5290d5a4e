// What holds the blocks of the causes, in words.
#pragma once

#include "heapscope/analysis/growth/merged.h"
#include "heapscope/report/text.h"

namespace heapscope::report {

/// "held by ...", and a line for a second holder if it has a real share. Printable.
std::vector<std::string> describe_held_by(const growth::Cause& cause, const Style& style);

/// How to learn what holds the heap's growing causes; empty if there are none, or if it is known.
/// Not yet printable.
std::string describe_missing_holders(const growth::MergedGrowth& merged);

/// The same as lines of text.
std::string missing_holders_line(const growth::MergedGrowth& merged, const Style& style);

}  // namespace heapscope::report
