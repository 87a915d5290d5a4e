#pragma once

#include "heapscope/profile/profile.h"

namespace heapscope::profile {

/// Requested snapshots that belong together. Each is a step, numbered from 0.
struct Series {
    /// Empty for the unnamed ones, and `step_*` for `step_0`, `step_1`, ...
    std::string name;
    std::vector<std::size_t> states;
};

/// Returns the longest series first, and among equals the one that began first. A series consists
/// of the snapshots with one name, or with names that differ only in a counter. The snapshots that
/// match `chosen`, exactly or else as a glob, form one series with that name.
std::vector<Series> all_series(const Profile& profile,
                               const std::optional<std::string>& chosen = {});

}  // namespace heapscope::profile
