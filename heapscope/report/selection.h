// What was read and what was left out, in words. They are not printable unless it says so.
#pragma once

#include "heapscope/analysis/selection.h"
#include "heapscope/report/text.h"

namespace heapscope::report {

/// `the peak (snapshot 7) of sim (pid 42)`
std::string describe_when(const analysis::When& when);

/// A printable line for each of the resident size and the reserved address space, if it changed.
std::string describe_level_changes(const analysis::Selection& selection, const Style& style);

/// Why a process has no heap to judge.
std::string describe_emptiness(bool only_stacks);

/// `Only the blocks that thread 2 allocated are counted (--thread).`
std::string describe_thread_filter(std::uint32_t thread);

/// A sentence for each of `--thread` and `--ignore` that was given.
std::vector<std::string> describe_filters(const analysis::Inputs& inputs);

/// A sentence on what a file cannot tell; empty if it can tell all.
std::string describe_limits(const profile::Capabilities& has);

/// A sentence on the memory that the selected stacks leave out, because it is from before an attach
/// or from while recording was off. Empty if there is none.
std::string describe_unrecorded(const analysis::Selection& selection);

}  // namespace heapscope::report
