#include "heapscope/report/export/stack_index.h"

#include <fmt/core.h>

#include <algorithm>

#include "heapscope/analysis/numbered_stacks.h"
#include "heapscope/base/glob.h"
#include "heapscope/report/text.h"

namespace heapscope::report::exports {

std::vector<std::uint32_t> StackIndex::add(const profile::Profile& profile) {
    using Stray = analysis::Attribution::StrayFrames;
    analysis::NumberedStacks<std::uint32_t> stacks(analysis::Attribution(
        profile, alloc_fns_, match_ == Match::by_address ? Stray::keep : Stray::drop));
    std::vector<std::uint32_t> numbers;
    for (std::size_t i = 0; i < profile.sites.size(); ++i) {
        Stack stack;
        stack.origin =
            stacks.stack_of(static_cast<profile::SiteId>(i), stack.places,
                            [&](analysis::Place place) { return number_of(std::move(place)); });
        numbers.push_back(number_of(stack));
    }
    return numbers;
}

std::size_t StackIndex::wrapped_depth(const Stack& stack) const {
    std::size_t depth = stack.origin;
    while (depth > 0 && !is_wrapper_[stack.places[depth - 1]]) {
        --depth;
    }
    return depth;
}

std::uint32_t StackIndex::number_of(analysis::Place place) {
    const bool needs_address = match_ == Match::by_address || place.function.empty();
    const std::string key =
        fmt::format("{1} {2}{0}{3}{0}{4}{0}{5}", '\0', place.line,
                    needs_address ? place.address : 0, place.function, place.file, place.object);
    const auto [entry, is_new] = place_numbers_.try_emplace(key, places_.size());
    if (is_new) {
        is_wrapper_.push_back(std::ranges::any_of(alloc_fns_, [&](const std::string& pattern) {
            return function_matches(pattern, place.function);
        }));
        for (std::string* text : {&place.function, &place.file, &place.object}) {
            *text = plain(*text);
        }
        places_.push_back(std::move(place));
    }
    return entry->second;
}

std::uint32_t StackIndex::number_of(const Stack& stack) {
    const auto [entry, is_new] =
        stack_numbers_.try_emplace(analysis::key_of(stack.places), stacks_.size());
    if (is_new) {
        stacks_.push_back(stack);
    }
    return entry->second;
}

}  // namespace heapscope::report::exports
