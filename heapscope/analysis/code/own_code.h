// The guess at which code is the user's own. It goes by paths alone, since a profile is often read
// on another machine. docs/causes.md states the rules for users.
#pragma once

#include <set>
#include <span>
#include <string_view>
#include <vector>

#include "heapscope/analysis/code/place.h"

namespace heapscope::analysis {

class OwnCode {
public:
    /// Works out where the program and its sources lie. `places` are all of the process's places
    /// outside the runtimes, and must outlive this object.
    explicit OwnCode(std::span<const Place* const> places);

    bool contains(const Place& place) const;

private:
    bool is_own_object(const Place& place) const;
    bool is_own_source(std::string_view file) const;
    bool is_built_beside(std::string_view library) const;

    std::string_view executable_;
    std::string main_file_;  ///< without `.` and `..`
    bool has_lines_ = false;
    /// The folders in whose `lib` other people's libraries are installed.
    std::set<std::string_view> foreign_prefixes_;
};

}  // namespace heapscope::analysis
