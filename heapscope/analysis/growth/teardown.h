// Finds the program's teardown, so that it can be left out. A creep is usually freed at the end,
// and a snapshot after that would hide it.
#pragma once

#include "heapscope/analysis/growth/curve.h"
#include "heapscope/analysis/growth/span.h"

namespace heapscope::growth {

/// How many whole steps come before the teardown, which takes `most` steps at most. It begins where
/// a site that had grown gives back half of its gain, or where the heap halves.
std::size_t steps_before_teardown(const Series& series, std::size_t most);

/// Over time: how many points come before the program's last frees, which would hide all that had
/// grown.
std::size_t points_before_teardown(std::span<const Point> points, std::string_view time_unit);

/// For memory outside the heap, which may be given back before the heap is: how many samples come
/// before its own teardown, in steps or over time.
std::size_t samples_before_teardown(const Series& series, const Span& span);

}  // namespace heapscope::growth
