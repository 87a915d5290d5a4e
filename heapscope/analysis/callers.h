#pragma once

#include "heapscope/analysis/runtime_code.h"

namespace heapscope::analysis {

/// The positions of a site's callers that tell a reader something: not the runtime's plumbing, as
/// of `std::function` or a thread's start, and of a run of nameless frames only the way into
/// another object. `place_at(i)` and `is_runtime_at(i)` describe the stack's `depth` places.
template <typename PlaceAt, typename IsRuntimeAt>
std::vector<std::size_t> telling_callers(std::size_t origin, std::size_t depth, PlaceAt place_at,
                                         IsRuntimeAt is_runtime_at) {
    std::vector<std::size_t> callers;
    std::size_t last_named = origin;
    const bool in_runtime = is_runtime_at(origin);
    for (std::size_t i = origin + 1; i < depth; ++i) {
        if (in_runtime || !is_runtime_at(i)) {
            callers.push_back(i);
            last_named = place_at(i).function.empty() ? last_named : i;
        }
    }
    // Where no name follows, addresses are all that there is to go by.
    std::erase_if(callers, [&](std::size_t i) {
        return i < last_named && place_at(i).function.empty() &&
               place_at(i).object == place_at(i - 1).object;
    });
    return callers;
}

inline std::vector<std::size_t> telling_callers(const CallStack& stack) {
    return telling_callers(
        stack.origin, stack.places.size(),
        [&](std::size_t i) -> const Place& { return stack.places[i]; },
        [&](std::size_t i) { return is_runtime_code(stack.places[i]); });
}

}  // namespace heapscope::analysis
