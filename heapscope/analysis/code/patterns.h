// The patterns by which users name code: a name or a glob for a function, a file or an object, or
// `FILE:LINE`, or an address.
#pragma once

#include <atomic>
#include <memory>
#include <vector>

#include "heapscope/analysis/code/place.h"

namespace heapscope::analysis {

/// Which part of a place a pattern matches, from the widest to the narrowest.
enum class Match : std::uint8_t { none, object, file, function, line };

/// Whether `pattern` names the place's function, in any spelling, or its address.
bool names_function(std::string_view pattern, const Place& place);

/// The patterns of one option. Its copies share a record of the patterns that have matched, which
/// any thread may add to.
class Patterns {
public:
    void add(std::string text);

    bool empty() const { return patterns_.empty(); }
    std::vector<std::string> texts() const;
    std::vector<std::string> unmatched() const;

    /// The narrowest match of any pattern. Those wider than `widest` do not count.
    Match match(const Place& place, Match widest = Match::object) const;

private:
    struct Pattern {
        std::string text;
        std::atomic<bool> has_matched = false;
    };

    std::vector<std::shared_ptr<Pattern>> patterns_;
};

}  // namespace heapscope::analysis
