// Mappings and threads' stacks, which are shown beside the heap and never added to it.
#pragma once

#include <array>

#include "heapscope/profile/profile.h"

namespace heapscope::analysis {

inline constexpr std::array kinds_outside_heap{profile::MemoryKind::mapping,
                                               profile::MemoryKind::stack};

/// The sums of a kind other than the heap.
const profile::MappedBytes& mapped_bytes(const profile::State& state, profile::MemoryKind kind);

/// The whole heap and all mappings, whose fall shows that the program is cleaning up.
std::int64_t held_bytes(const profile::State& state);

/// The first state in which the process has the most of a kind other than the heap. A leak of
/// mappings may begin long after the heap's peak. There must be a state.
std::size_t peak_of_kind(const profile::Profile& profile, profile::MemoryKind kind);

}  // namespace heapscope::analysis
