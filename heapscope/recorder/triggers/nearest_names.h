#pragma once

#include <array>

#include "heapscope/base/text_buffer.h"

namespace heapscope::recorder {

/// Finds the functions that a user may have meant by a pattern that matches none: those whose name
/// differs by a few letters, by its case or its scope, or holds the pattern's name as a part.
class NearestNames {
public:
    static constexpr std::size_t most = 3;

    explicit NearestNames(std::string_view pattern);

    /// Considers a demangled name. The result does not depend on the order of the calls.
    void offer(std::string_view function);
    /// As the reports print them, the nearest first and joined by commas. Empty if none is near.
    TextBuffer list() const;

private:
    struct Candidate {
        /// See `rank_of`. The lower, the nearer.
        std::size_t rank = SIZE_MAX;
        TextBuffer name;
    };

    /// SIZE_MAX for a name that is not near.
    std::size_t rank_of(std::string_view name);
    /// The fewest insertions, deletions and changes of a letter that make `pattern` match `name`.
    std::size_t distance(std::string_view pattern, std::string_view name);

    /// In lower case, and without parameters.
    TextBuffer pattern_;
    std::array<Candidate, most> nearest_;
    Vector<std::size_t> row_;
};

}  // namespace heapscope::recorder
