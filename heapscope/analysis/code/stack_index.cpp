#include "heapscope/analysis/code/stack_index.h"

#include <algorithm>

namespace heapscope::analysis {
namespace {

using profile::index_of;

/// Sets all that follows from the roles and marks of the stack's places.
void charge(Stack& stack, const std::vector<Place>& places) {
    const auto depth = static_cast<std::uint32_t>(stack.places.size());
    const auto at = [&](std::uint32_t level) -> const Place& {
        return places[index_of(stack.places[level])];
    };
    // All that an --alloc-fn calls is part of it, so the search begins behind the outermost one.
    std::uint32_t first = 0;
    bool is_in_focus = false;
    for (std::uint32_t level = 0; level < depth; ++level) {
        first = at(level).role == Role::alloc_fn ? std::min(level + 1, depth - 1) : first;
        is_in_focus |= at(level).is_in_focus;
        stack.is_left_out |= at(level).is_ignored;
    }
    stack.is_left_out |= !is_in_focus;
    stack.wrapped = first;
    const auto innermost = [&](auto test, std::uint32_t otherwise) {
        for (std::uint32_t level = first; level < depth; ++level) {
            if (test(at(level))) {
                return level;
            }
        }
        return otherwise;
    };
    const auto is_named_library = [](const Place& place) {
        return place.role == Role::library && !place.function.empty();
    };
    stack.origin = innermost([](const Place& place) { return place.role < Role::runtime; }, first);
    const std::uint32_t unwrapped =
        innermost([](const Place& place) { return place.role < Role::wrapper; }, stack.origin);
    stack.cause = innermost([](const Place& place) { return place.role == Role::own; },
                            innermost(is_named_library, unwrapped));
}

}  // namespace

PlaceId StackIndex::add(const Place& place) {
    std::string key =
        place_key(place) + (identity_ == Identity::by_address ? address_of(place) : "");
    const auto [entry, is_new] =
        place_ids_.try_emplace(std::move(key), static_cast<PlaceId>(places_.size()));
    if (is_new) {
        places_.push_back(place);
        place_hashes_.push_back(std::hash<std::string>{}(entry->first));
    }
    return entry->second;
}

StackId StackIndex::add(const std::vector<PlaceId>& places) {
    constexpr std::size_t odd_multiplier = 0x9e3779b1;
    std::size_t fingerprint = 0;
    for (const PlaceId id : places) {
        fingerprint = fingerprint * odd_multiplier + place_hashes_[index_of(id)];
    }
    for (auto [entry, end] = stack_ids_.equal_range(fingerprint); entry != end; ++entry) {
        if (stack(entry->second).places == places) {
            return entry->second;
        }
    }
    const auto id = static_cast<StackId>(stacks_.size());
    stacks_.push_back({.places = places, .fingerprint = fingerprint});
    charge(stacks_.back(), places_);
    stack_ids_.emplace(fingerprint, id);
    return id;
}

CallStack StackIndex::call_stack(StackId id) const {
    CallStack copy{.origin = stack(id).origin, .cause = stack(id).cause};
    copy.places.reserve(stack(id).places.size());
    for (const PlaceId level : stack(id).places) {
        copy.places.push_back(place(level));
    }
    return copy;
}

StackId StackCopier::copy(StackId id) {
    scratch_.clear();
    for (const PlaceId level : from_.stack(id).places) {
        std::optional<PlaceId>& known = known_[index_of(level)];
        if (!known) {
            known = to_.add(places_[index_of(level)]);
        }
        scratch_.push_back(*known);
    }
    return to_.add(scratch_);
}

}  // namespace heapscope::analysis
