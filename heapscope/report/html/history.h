// Writes a process's history, at the states that the page keeps.
#pragma once

#include "heapscope/profile/timeline.h"
#include "heapscope/report/html/stack_tree.h"

namespace heapscope::report::html {

/// Writes the fields `series` and `moments`: when each of `states` was, and its totals.
void write_moments(JsonWriter& json, const profile::Profile& profile,
                   const std::vector<profile::Series>& series,
                   const std::vector<std::size_t>& states);

/// Writes the field `changes`: for each of `states`, what differs from the one before, as triples
/// of the distance from the previous stack, bytes and blocks. Then `allocated`, by stack.
void write_changes(JsonWriter& json, const profile::Profile& profile, const StackTree& tree,
                   const std::vector<std::size_t>& states);

/// Writes the fields `pauses`, the first `most` times for which recording was off, and
/// `pausesLeftOut`.
void write_pauses(JsonWriter& json, const profile::Profile& profile, std::size_t most);

}  // namespace heapscope::report::html
