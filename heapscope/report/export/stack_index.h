#pragma once

#include <unordered_map>

#include "heapscope/analysis/stack_table.h"

namespace heapscope::report::exports {

/// Numbers the stacks of one or more processes, for the formats that hold a whole history.
class StackIndex {
public:
    struct Stack {
        std::vector<std::uint32_t> places;  ///< innermost first; never empty
        std::size_t origin = 0;             ///< the position of the place that is charged
    };

    /// Addresses differ between processes, so several are best matched by names and lines.
    enum class Match : std::uint8_t { by_address, by_line };

    StackIndex(Match match, std::vector<std::string> alloc_fns)
        : match_(match), alloc_fns_(std::move(alloc_fns)) {}

    /// Returns the number of each site's stack. New places and stacks go to the end of their lists.
    std::vector<std::uint32_t> add(const profile::Profile& profile);

    /// Their text is printable already.
    const std::vector<analysis::Place>& places() const { return places_; }
    const std::vector<Stack>& stacks() const { return stacks_; }
    /// The number of a stack's innermost places that are the user's wrappers, or called by them.
    std::size_t wrapped_depth(const Stack& stack) const;

private:
    std::uint32_t number_of(analysis::Place place);
    std::uint32_t number_of(const Stack& stack);

    Match match_;
    std::vector<std::string> alloc_fns_;
    std::vector<analysis::Place> places_;
    std::vector<bool> is_wrapper_;
    std::vector<Stack> stacks_;
    std::unordered_map<std::string, std::uint32_t> place_numbers_;
    std::unordered_map<std::string, std::uint32_t> stack_numbers_;
};

}  // namespace heapscope::report::exports
