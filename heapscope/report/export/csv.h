// Comma-separated values that a spreadsheet can open without running anything.
#pragma once

#include "heapscope/report/export/stack_view.h"

namespace heapscope::report::exports {

std::string csv_timeline_header();
/// One process's rows.
std::string csv_timeline_rows(const profile::Profile& profile);

/// The rows of `top` or `diff`, with a header.
std::string to_csv_table(const StackView& view);

}  // namespace heapscope::report::exports
