// The numbers of one state, under the names that JSON, CSV and SQLite share.
#pragma once

#include "heapscope/profile/profile.h"

namespace heapscope::report {

struct Figure {
    std::string_view name;
    std::optional<std::int64_t> value;  ///< nothing if the input cannot tell
};

/// The same names in the same order for every state.
std::vector<Figure> figures_of(const profile::Profile& profile, const profile::State& state);

/// The figures outside the heap. Tables put them last, so that the released columns keep their
/// positions.
std::vector<Figure> figures_outside_heap(const profile::Profile& profile,
                                         const profile::State& state);

}  // namespace heapscope::report
