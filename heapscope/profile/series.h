#pragma once

#include "heapscope/profile/profile.h"

namespace heapscope::profile {

/// Requested snapshots that belong together. Each is a step, numbered from 0.
struct Series {
    /// Empty for the unnamed ones, and `step_*` for `step_0`, `step_1`, ...
    std::string name;
    std::vector<std::size_t> states;
};

/// Longest first; of equal ones, that which began first. A series is the snapshots of one name, or
/// of names that differ only in a number that counts up. The snapshots that `chosen` matches, as a
/// name or else as a glob, are a series of that name.
std::vector<Series> all_series(const Profile& profile,
                               const std::optional<std::string>& chosen = {});

}  // namespace heapscope::profile
