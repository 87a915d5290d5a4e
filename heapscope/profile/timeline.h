// Finding one's way among a profile's states.
#pragma once

#include "heapscope/profile/series.h"

namespace heapscope::profile {

/// Each site's counters at a state, by `SiteId`.
std::vector<Counters> counters_at(const Profile& profile, std::size_t state);

/// The same for the sites of mappings and threads' stacks.
std::vector<Counters> mapping_counters_at(const Profile& profile, std::size_t state);

/// The index that users know the state by; nothing for a checkpoint.
std::optional<std::size_t> snapshot_index(const Profile& profile, std::size_t state);

/// The state with stacks that a selector names: an index, `first`, `last`, `peak`, `final`, a
/// duration since the process began, a name or `name:NAME`. In a Massif file the words choose among
/// the snapshots that have a tree. Throws `Error`, saying what could be chosen.
std::size_t select_state(const Profile& profile, std::string_view selector);

}  // namespace heapscope::profile
