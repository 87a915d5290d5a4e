// Selects a profile's states, and computes the counters at them.
#pragma once

#include "heapscope/profile/series.h"

namespace heapscope::profile {

/// Each site's counters at a state, by `SiteId`.
std::vector<Counters> counters_at(const Profile& profile, std::size_t state);

/// The same for the sites of mappings and threads' stacks.
std::vector<Counters> mapping_counters_at(const Profile& profile, std::size_t state);

/// Returns the snapshot number that users see for a state, or nothing for a checkpoint.
std::optional<std::size_t> snapshot_index(const Profile& profile, std::size_t state);

/// Returns the state that a selector names: an index, `first`, `last`, `peak`, `final`, a duration
/// since the process began, a name or `name:NAME`. The state always has stacks, so in a Massif file
/// only snapshots with a tree are chosen. Throws an `Error` that lists the valid choices.
std::size_t select_state(const Profile& profile, std::string_view selector);

}  // namespace heapscope::profile
