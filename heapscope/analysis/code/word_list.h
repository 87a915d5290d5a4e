#pragma once

#include <algorithm>
#include <string_view>
#include <vector>

#include "heapscope/base/glob.h"
#include "heapscope/base/text.h"

namespace heapscope::analysis {

/// A built-in list of names and globs, written with spaces between them.
class WordList {
public:
    explicit WordList(std::string_view spaced_list) {
        while (!spaced_list.empty()) {
            globs_.push_back(take_until(spaced_list, ' '));
        }
    }

    bool match(std::string_view text) const {
        return std::ranges::any_of(globs_, [&](std::string_view glob) {
            return (glob.front() == '*' || text.starts_with(glob.front())) &&
                   glob_matches(glob, text);
        });
    }

private:
    std::vector<std::string_view> globs_;
};

}  // namespace heapscope::analysis
