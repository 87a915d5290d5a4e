// Mappings and threads' stacks, which are shown beside the heap and never added to it.
#pragma once

#include <array>

#include "heapscope/profile/profile.h"

namespace heapscope::analysis {

inline constexpr std::array kinds_outside_heap{profile::MemoryKind::mapping,
                                               profile::MemoryKind::stack};

/// Returns the totals of mappings or of threads' stacks.
const profile::MappedBytes& mapped_bytes(const profile::State& state, profile::MemoryKind kind);

/// Returns the bytes of the whole heap and all mappings. A fall in them shows the teardown.
std::int64_t held_bytes(const profile::State& state);

/// Returns the first state with the most bytes of mappings, or of threads' stacks. These need a
/// peak of their own, because they may leak long after the heap's peak. The profile must have a
/// state.
std::size_t peak_of_kind(const profile::Profile& profile, profile::MemoryKind kind);

}  // namespace heapscope::analysis
