#pragma once

#include "heapscope/analysis/attribution.h"

namespace heapscope::analysis {

/// Gives stacks as the caller's numbers for their places, and copies each place's text only once.
template <typename Number>
class NumberedStacks {
public:
    explicit NumberedStacks(Attribution attribution) : attribution_(std::move(attribution)) {}

    /// Fills `stack`, innermost first and never empty, and returns the origin's position.
    /// `number_of(Place)` is asked about the levels that are new.
    template <typename NumberOf>
    std::size_t stack_of(profile::SiteId site, std::vector<Number>& stack, NumberOf number_of) {
        const std::size_t origin = attribution_.levels_of(site, levels_);
        stack.clear();
        for (const Level level : levels_) {
            const std::size_t frame = profile::index_of(level.frame);
            known_.resize(std::max(known_.size(), frame + 1));
            if (known_[frame].size() == level.location) {
                known_[frame].push_back(number_of(attribution_.place_of(level)));
            }
            stack.push_back(known_[frame][level.location]);
        }
        if (stack.empty()) {
            stack.push_back(number_of(attribution_.placeholder_of(site)));
        }
        return origin;
    }

private:
    Attribution attribution_;
    std::vector<Level> levels_;
    std::vector<std::vector<Number>> known_;  ///< by frame and location
};

}  // namespace heapscope::analysis
