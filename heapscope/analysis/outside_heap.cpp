#include "heapscope/analysis/outside_heap.h"

#include <algorithm>

namespace heapscope::analysis {

const profile::MappedBytes& mapped_bytes(const profile::State& state, profile::MemoryKind kind) {
    return kind == profile::MemoryKind::stack ? state.thread_stacks : state.mappings;
}

std::int64_t held_bytes(const profile::State& state) {
    return state.whole_bytes() + state.mappings.whole();
}

std::size_t peak_of_kind(const profile::Profile& profile, profile::MemoryKind kind) {
    const auto height = [&](const profile::State& state) {
        return std::pair(mapped_bytes(state, kind).own, mapped_bytes(state, kind).whole());
    };
    return std::ranges::max_element(profile.states, {}, height) - profile.states.begin();
}

}  // namespace heapscope::analysis
